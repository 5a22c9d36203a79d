name: Stand-in for actions/download-artifact
description: A missing name is an error; a pattern that matches nothing is not.
inputs:
  name: {description: One artifact, default: ""}
  pattern: {description: Several artifacts, default: "*"}
  path: {description: Where to unpack, default: "."}
  merge-multiple: {description: Whether several share one folder, default: "false"}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        PATTERN: ${{ inputs.pattern }}
        TARGET: ${{ inputs.path }}
        MERGE: ${{ inputs.merge-multiple }}
      run: |
        shopt -s nullglob
        # The real action expands braces in a pattern, which bash does only in source text.
        eval "found=(\"\$STAND_IN_ARTIFACTS\"/${NAME:-$PATTERN})"
        for artifact in "${found[@]}"; do
          [ -n "$NAME" ] || [ -d "$artifact" ] || continue
          folder=$TARGET
          [ "$MERGE" = true ] || [ "${#found[@]}" = 1 ] || folder=$TARGET/${artifact##*/}
          mkdir -p "$folder"
          cp -R "$artifact/." "$folder"
        done
