// What a write probe leaves in a cache: a name, a secret, and packages that hold no code.

import { hash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { createTar } from "nanotar";
import type { Variables } from "../../model/check.ts";

/** A .tar.gz of one small file, which is the same at any time. */
function archive(name: string, data: string): Buffer {
  return gzipSync(createTar([{ name, data, attrs: { mode: "644", mtime: 0 } }]));
}

function npmVariables(name: string): Variables {
  const tarball = archive("package/package.json", JSON.stringify({ name, version: "0.0.0" }));
  return {
    tarball: tarball.toString("base64"),
    tarballLength: String(tarball.length),
    tarballSha1: hash("sha1", tarball),
  };
}

/** An index shows nothing but file names, so the version is the secret. */
function pypiVariables(name: string, secret: string): Variables {
  const release = `0.0.1${Number.parseInt(secret.slice(0, 7), 16)}`;
  const stem = `${name.replaceAll("-", "_")}-${release}`;
  const sdist = archive(
    `${stem}/PKG-INFO`,
    `Metadata-Version: 2.1\nName: ${name}\nVersion: ${release}\n`,
  );
  return {
    release,
    sdistName: `${stem}.tar.gz`,
    sdist: sdist.toString("latin1"),
    sdistSha256: hash("sha256", sdist),
  };
}

/** An index of no images needs no layers, and cannot be run. */
function ociVariables(secret: string): Variables {
  const mediaType = "application/vnd.oci.image.index.v1+json";
  const manifest = JSON.stringify({
    schemaVersion: 2,
    mediaType,
    manifests: [],
    annotations: { fencewalk: secret },
  });
  return { manifest, manifestDigest: `sha256:${hash("sha256", manifest)}` };
}

/** All of it follows from the seed, and none of it from the name. */
export function objectVariables(seed: string, group = ""): Variables & { name: string } {
  const part = (purpose: string): string => hash("sha256", `${purpose} ${seed}`).slice(0, 16);
  const [name, absent, secret] = [
    `fencewalk-${part("name")}`,
    `fencewalk-${part("absent")}`,
    part("secret"),
  ];
  const password = `Fw-${part("password")}${part("salt")}`;
  const basic = (user: string): string => `Basic ${btoa(`${user}:${password}`)}`;
  return {
    ...{ name, absent, secret, password },
    ...{ nameLogin: basic(name), absentLogin: basic(absent) },
    ...npmVariables(`${group}${name}`),
    ...pypiVariables(name, secret),
    ...ociVariables(secret),
  };
}
