# The hooks without a suffix build vspec from this checkout, once. Those that end in -system use
# the vspec on the PATH. docs/pre-commit.md has the details.

- id: vspec-compile
  name: vspec compile
  description: Regenerate the plans and pipelines, and stop the commit if they were stale.
  entry: scripts/hook --build compile
  language: script
  always_run: true
  pass_filenames: false

- id: vspec-check
  name: vspec check
  description: Report the errors and warnings of changed specs.
  entry: scripts/hook --build check
  language: script
  files: \.vspec$
  require_serial: true

- id: vspec-fmt
  name: vspec fmt
  description: Give changed specs the canonical layout.
  entry: scripts/hook --build fmt
  language: script
  files: \.vspec$
  require_serial: true

- id: vspec-compile-system
  name: vspec compile
  description: Regenerate the plans and pipelines with the installed vspec.
  entry: scripts/hook compile
  language: script
  always_run: true
  pass_filenames: false

- id: vspec-check-system
  name: vspec check
  description: Report the errors and warnings of changed specs with the installed vspec.
  entry: scripts/hook check
  language: script
  files: \.vspec$
  require_serial: true

- id: vspec-fmt-system
  name: vspec fmt
  description: Give changed specs the canonical layout with the installed vspec.
  entry: scripts/hook fmt
  language: script
  files: \.vspec$
  require_serial: true
