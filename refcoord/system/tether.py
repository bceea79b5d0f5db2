"""Running a command that must not outlive this process, even if this process is killed."""

import os
import subprocess
import sys

if sys.platform == "win32":

    def run_tethered(
        command: list[str], folder: str, environment: dict[str, str], timeout: float | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run a command, and end it on a timeout or an interruption. A kill leaves it running."""
        with subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            try:
                out, err = process.communicate(timeout=timeout)
            finally:
                if process.poll() is None:
                    tree = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
                    subprocess.run(tree, capture_output=True)
        return subprocess.CompletedProcess(command, process.returncode, out, err)

else:
    # A guard waits for the end of a pipe that only we hold open, then ends its process group:
    # politely first, so that git removes its lock files. A command that finishes dismisses the
    # guard, so a daemon that it has started, such as the credential cache, lives on.
    _GUARDED = """
        exec 3<&0 </dev/null
        (trap '' TERM; read -r _ <&3; kill -TERM 0; sleep 1; kill -KILL 0) >/dev/null 2>&1 &
        "$@" 3<&-
        code=$?
        exec 2>/dev/null
        kill -KILL $!
        wait $!
        exit $code
    """

    def run_tethered(
        command: list[str], folder: str, environment: dict[str, str], timeout: float | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run a command with no terminal. Its helpers end with it. Raises `TimeoutExpired`."""
        its_end, our_end = os.pipe()
        with (
            open(its_end, "rb") as watched,
            open(our_end, "wb") as tether,
            subprocess.Popen(
                ["/bin/sh", "-c", _GUARDED, "refcoord", *command],
                cwd=folder,
                env=environment,
                stdin=watched,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            ) as process,
            tether,  # closed before the process is waited for
        ):
            out, err = process.communicate(timeout=timeout)
        return subprocess.CompletedProcess(command, process.returncode, out, err)
