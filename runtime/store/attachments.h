/* Signatures, attestations and other manifests that refer to an image: by the referrers API, by
 * its fallback tag, or by cosign's tags. Callbacks and lifetimes are as in store.h. */
#ifndef VSPEC_RUNTIME_STORE_ATTACHMENTS_H
#define VSPEC_RUNTIME_STORE_ATTACHMENTS_H

#include "runtime/store/store.h"

typedef struct {
    const char *subject;
    const Manifest *manifest;
    const char *tag;  /* cosign's; NULL for a referrer */
    Descriptor entry; /* as the referrers were listed */
} Attachment;

typedef VEC(Attachment) Attachments;

/* What is known of each source. Zeroed, it knows nothing. */
typedef struct {
    Table listings; /* futures */
    Table probes;
    Table referrers;
    Table tags;
} AttachmentFinder;

/* Adds what refers to the manifest, to its children, or in turn to those attachments. */
void attachments_find(AttachmentFinder *finder, Repository *repository, const Manifest *manifest,
                      Attachments *found, ReplyDone done, void *context);
/* For a cosign manifest whose contents are in place: writes its tag, unless that would drop
 * signatures that only the destination has. */
void attachment_write_tag(Repository *repository, const Attachment *attachment, ReplyDone done,
                          void *context);
/* For referrers that are in place: lists them under the fallback tag, where that is needed. */
void attachments_link(Repository *repository, const char *subject, const Descriptors *entries,
                      ReplyDone done, void *context);

#endif
