/* Withdrawal marks: tags that say in a listing that a version no longer counts. They are stored in
 * users' registries, so their names and meanings never change.
 *
 *     vspec-withdrawn-1.2.3   vspec-restored-1.2.3   vspec-withdrawn2-1.2.3   vspec-restored2-1.2.3
 *
 * A version is withdrawn while its highest withdrawal has no restoration of that round or a later
 * one. Marks are only ever added, so they work where tags cannot be changed or deleted. */
#ifndef VSPEC_RUNTIME_RELEASE_MARKS_H
#define VSPEC_RUNTIME_RELEASE_MARKS_H

#include "plan/version.h"

#define HOLD_TAG_PREFIX "vspec-hold-"

/* `tags` is a repository's listing, or any part of it that has all its marks. */
bool marks_say_withdrawn(const Strings *tags, const Version *version);
/* The tag that would withdraw the version, or restore it; NULL when it is so already. */
char *mark_to_withdraw(Arena *arena, const Strings *tags, const Version *version);
char *mark_to_restore(Arena *arena, const Strings *tags, const Version *version);

bool tag_is_mark(const char *tag);

#endif
