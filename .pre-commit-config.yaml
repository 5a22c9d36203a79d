# These run the vspec of the working tree, which `cmake --build build` brings up to date.
repos:
  - repo: local
    hooks:
      - id: vspec-fmt
        name: vspec fmt
        entry: env VSPEC=build/vspec scripts/hook fmt
        language: system
        files: \.vspec$
        exclude: ^tests/
        require_serial: true
      - id: vspec-compile
        name: vspec compile
        entry: env VSPEC=build/vspec scripts/hook compile
        args: [":!tests", ":!examples"]
        language: system
        always_run: true
        pass_filenames: false
