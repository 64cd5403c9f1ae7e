// What the archives hold, and the check that scripts/release makes of them. Run it with scripts/check-release.

const assert = require("node:assert/strict");
const fs = require("node:fs");

const { requiredVariable, scenario, sourcePath } = require("../harness/index.cjs");
const { releaseName, unpack, unpackRelease } = require("./root.cjs");

// Debian's source packages: linked statically, in lib/sluice, of headers only, and embedded.
const sources = [
  ...["boost1.81", "hiredis", "libzstd", "openssl", "re2", "sqlite3", "utf8proc", "yaml-cpp", "zlib"],
  ...["cctz", "fmtlib", "gcc-12", "prometheus-cpp", "simdjson", "spdlog"],
  "cli11",
  "node-chart.js",
];

for (const architecture of ["x86_64", "aarch64"]) {
  scenario(`${architecture}: the archive has its checksums and every licence`, {}, async (box, context) => {
    const dist = requiredVariable("SLUICE_E2E_DIST");
    const archive = `${releaseName(architecture)}.tar.gz`;
    const checked = await box.run(["sha256sum", "--check", "SHA256SUMS"], { cwd: dist });
    assert.ok(checked.includes(`${archive}: OK`), checked);

    const top = await unpackRelease(box, architecture);
    assert.match(await box.run(["sha256sum", "--check", "SHA256SUMS"], { cwd: top }), /^bin\/sluice: OK$/m);
    assert.equal(box.read(`${top}/LICENSE`), box.read(sourcePath("LICENSE")));
    const licences = `${top}/share/doc/sluice/licences`;
    for (const source of sources) {
      assert.match(box.read(`${licences}/${source}.txt`), /copyright/i);
      assert.ok(box.read(`${licences}/README`).includes(`\n${source} `), `${source} has no version.`);
    }
    assert.match(box.read(`${licences}/common-licenses/Apache-2.0`), /Apache License/);
    assert.match(box.read(`${licences}/common-licenses/GPL-3`), /GENERAL PUBLIC LICENSE/);
    context.diagnostic(`${archive} has ${Math.ceil(fs.statSync(`${dist}/${archive}`).size / 1024)} KiB.`);
  });
}

scenario("verify-portable refuses a missing library, a newer glibc and a plain program", {}, async (box) => {
  const top = await unpackRelease(box, "x86_64");
  const command = [sourcePath("scripts/verify-portable"), top];
  const expectRefusal = async (words) => {
    const run = await box.attempt(command);
    assert.equal(run.status, 1);
    assert.match(run.stderr(), words);
  };
  await box.run(command);

  fs.rmSync(`${top}/lib/sluice/libgcc_s.so.1`);
  await expectRefusal(/libstdc\+\+\.so\.6 needs libgcc_s\.so\.1, which is not in the release/);

  const newer = await unpack(box, requiredVariable("SLUICE_E2E_BARE_TRIXIE"), "trixie");
  fs.copyFileSync(`${newer}/usr/lib/x86_64-linux-gnu/libstdc++.so.6`, `${top}/lib/sluice/libstdc++.so.6`);
  await expectRefusal(/libstdc\+\+\.so\.6 needs GLIBC_2\.38/);

  fs.copyFileSync(`${newer}/usr/bin/true`, `${top}/bin/sluice`);
  await expectRefusal(/does not look for its libraries in lib\/sluice/);
});
