"""Running a short command to its end, in less time than it takes to import `subprocess`."""

import os
import sys

_CHUNK = 1 << 16

if sys.platform == "win32":
    # Windows would otherwise prefer a `git.exe` that someone has committed to the repository.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"

    def run(
        command: list[str], environment: dict[str, str], stdin: bytes
    ) -> tuple[int, bytes, bytes]:
        import subprocess

        done = subprocess.run(command, input=stdin, env=environment, capture_output=True)
        return done.returncode, done.stdout, done.stderr

else:
    from select import select

    def run(
        command: list[str], environment: dict[str, str], stdin: bytes
    ) -> tuple[int, bytes, bytes]:
        """Run a command, and return its exit code, standard output and standard error."""
        (its_in, to_in), (from_out, its_out), (from_err, its_err) = os.pipe(), os.pipe(), os.pipe()
        its_ends = (its_in, its_out, its_err)
        with open(to_in, "wb", 0) as feed, open(from_out, "rb", 0), open(from_err, "rb", 0):
            try:
                wiring = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(its_ends)]
                child = os.posix_spawnp(command[0], command, environment, file_actions=wiring)
            finally:
                for end in its_ends:
                    os.close(end)
            os.set_blocking(to_in, False)
            unsent = memoryview(stdin)
            heard = {from_out: bytearray(), from_err: bytearray()}
            speaking = list(heard)
            while speaking:
                if not unsent:
                    feed.close()
                readable, writable, _ = select(speaking, [to_in] if unsent else [], [])
                if writable:
                    unsent = unsent[_send(to_in, unsent) :]
                for pipe in readable:
                    heard[pipe] += (chunk := os.read(pipe, _CHUNK))
                    if not chunk:
                        speaking.remove(pipe)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return code, bytes(heard[from_out]), bytes(heard[from_err])

    def _send(pipe: int, data: memoryview) -> int:
        """Write to a pipe, and return how many bytes are done with: all, if nobody reads."""
        try:
            return os.write(pipe, data[:_CHUNK])
        except BlockingIOError:
            return 0
        except BrokenPipeError:
            return len(data)
