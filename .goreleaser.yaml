version: 2
project_name: ssescope

before:
  hooks:
    - go run ./cmd/internal/manual .release

builds:
  - main: ./cmd/ssescope
    env: [CGO_ENABLED=0]
    # --version reads the tag from the build info.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - CHANGELOG.md
      - docs/*
      - { src: .release/man/*, dst: man }
      - { src: .release/completions/*, dst: completions }

checksum:
  name_template: checksums.txt

# The archives are only built: the project has no public home to publish them to yet.
release:
  disable: true
