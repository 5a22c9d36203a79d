/* What the server can tell about a document. Each gives a new value, in the protocol's form. */
#ifndef VSPEC_LSP_FEATURES_H
#define VSPEC_LSP_FEATURES_H

#include "lsp/document.h"

json_t *feature_diagnostics(const Document *document);
json_t *feature_formatting(const Document *document);
json_t *feature_completion(const Document *document, uint32_t offset);
json_t *feature_hover(const Document *document, uint32_t offset);
json_t *feature_definition(const Document *document, uint32_t offset);

#endif
