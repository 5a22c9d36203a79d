"""Lets real buildah run without a container engine, in storage of the test's own."""

import shutil
import subprocess

from support.tools import program


def buildah_environment(folder):
    """The variables that keep buildah inside `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "storage.conf").write_text(
        f'[storage]\ndriver = "vfs"\ngraphroot = "{folder}/graph"\nrunroot = "{folder}/run"\n'
        f'rootless_storage_path = "{folder}/graph"\n')
    (folder / "registries.conf").write_text("unqualified-search-registries = []\n")
    return {"VSPEC_BUILDER": "buildah",
            "CONTAINERS_STORAGE_CONF": str(folder / "storage.conf"),
            "CONTAINERS_REGISTRIES_CONF": str(folder / "registries.conf"),
            "BUILDAH_ISOLATION": "chroot",
            # Tiny builds spend much of their time in Go's idle threads and collector.
            "GOMAXPROCS": "1", "GOGC": "400"}


def add_busybox(context):
    """For `FROM scratch`, `COPY busybox /bin/sh`: a shell that has the usual commands built in."""
    shutil.copy(program("busybox"), context / "busybox")


def why_buildah_cannot_run(folder, env):
    """Tries a build with a RUN, which takes privileges that not every machine grants."""
    context = folder / "context"
    context.mkdir()
    add_busybox(context)
    (context / "Dockerfile").write_text("FROM scratch\nCOPY busybox /bin/sh\nRUN true\n")
    done = subprocess.run([program("buildah"), "bud", context], capture_output=True, text=True,
                          env={**env, **buildah_environment(folder / "storage")})
    return done.stderr.strip() if done.returncode else None
