# docs/install.md, under "Publishing a release", says what a tag produces and which settings this reads.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag names the project's version
        run: |
          source scripts/lib.sh
          [[ $GITHUB_REF_NAME == "v$(project_version)" ]] ||
            fail "The tag is $GITHUB_REF_NAME, but CMakeLists.txt says $(project_version)."

  test:
    needs: version
    uses: ./.github/workflows/test.yml

  archives:
    needs: version
    strategy:
      matrix:
        architecture: [x86_64, aarch64]
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: scripts/release ${{ matrix.architecture }}
      - uses: actions/upload-artifact@v4
        with:
          name: release-archive-${{ matrix.architecture }}
          path: build/dist/*.tar.gz
          if-no-files-found: error

  packages:
    needs: version
    strategy:
      matrix:
        system:
          - {name: debian12, image: "debian:12"}
          - {name: debian13, image: "debian:13"}
          - {name: ubuntu24.04, image: "ubuntu:24.04"}
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.system.image }}
    steps:
      - uses: actions/checkout@v4
      - name: Build the package, and put the system in its name
        env:
          SYSTEM: ${{ matrix.system.name }}
        run: |
          deb=$(scripts/package)
          mv "$deb" "${deb%.deb}_$SYSTEM.deb"
      - uses: actions/upload-artifact@v4
        with:
          name: release-package-${{ matrix.system.name }}-${{ runner.arch }}
          path: build/package/*.deb
          if-no-files-found: error

  image:
    needs: version
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Build one image for both architectures
        run: |
          version=${GITHUB_REF_NAME#v}
          docker buildx build --file docker/Dockerfile --platform linux/amd64,linux/arm64 --provenance=false \
            --tag "sluice:$version" --output "type=oci,dest=sluice-$version-image.tar" .
      - uses: actions/upload-artifact@v4
        with:
          name: release-image
          path: sluice-*-image.tar
          if-no-files-found: error

  publish:
    needs: [test, archives, packages, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: release-*
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum sluice* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes sluice* SHA256SUMS
      - name: Push the image
        if: vars.IMAGE != ''
        env:
          IMAGE: ${{ vars.IMAGE }}
          REGISTRY_USER: ${{ secrets.REGISTRY_USER || github.actor }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          version=${GITHUB_REF_NAME#v}
          skopeo login --username "$REGISTRY_USER" --password-stdin "${IMAGE%%/*}" <<<"$REGISTRY_PASSWORD"
          skopeo copy --all "oci-archive:sluice-$version-image.tar" "docker://$IMAGE:$version"
