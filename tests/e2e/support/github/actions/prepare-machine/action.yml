name: Stand-in for the actions that set up Docker or free disk space
description: Leaves the machine alone.
runs:
  using: composite
  steps:
    - shell: bash
      run: "true"
