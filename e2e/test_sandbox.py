"""What a confined shell cannot do. Each test then has the same shell do it with no sandbox."""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import socket
import tempfile
from pathlib import Path

import pytest

from harness.programs import missing, require
from harness.project import eventually, has_ended
from harness.sandbox import NOBODY, Site, require_landlock, shell_tool

REFUSAL = re.compile(
    "permission denied|not permitted|cross-device link|not implemented", re.IGNORECASE
)


@pytest.fixture(scope="module")
def public_binary(binary):
    """A copy that any user can run."""
    require_landlock()
    require("/usr/bin/python3")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(shutil.copy(binary, Path(folder, "mcp-tools")))


@pytest.fixture(params=["root", "user"])
def site(request, public_binary):
    is_root = os.geteuid() == 0
    if request.param == "root" and not is_root:
        missing("this test needs root")
    user = NOBODY if request.param == "user" and is_root else None
    with tempfile.TemporaryDirectory() as folder, Site(public_binary, Path(folder), user) as site:
        yield site


def python(code):
    return shlex.join(["python3", "-Sc", f"import ctypes, os, resource, socket\n{code}"])


def is_refused(site, script, **options):
    status, output = site.shell("confined", script, **options)
    assert status == 1, output
    assert '"tool-error"' in output
    assert REFUSAL.search(output), output


def only_without_a_sandbox(site, script, **options):
    is_refused(site, script, **options)
    return site.succeeds("unconfined", script, **options)


def test_it_works_in_its_folders(site):
    script = """set -e
        cat ../docs/guide.txt
        mkdir a b; cp inside.txt a/x; mv a/x b/x; ln b/x a/y; ln -s ../b/x a/z; cat a/z; rm -r a b
        cp /bin/true "$TMPDIR"; "$TMPDIR/true"; mv "$TMPDIR/true" .
        mkdir -p "$TMPDIR/locked/in"; chmod 500 "$TMPDIR/locked"
        sleep 60 & kill $!
        timeout 0.01 sleep 60 || echo "timeout gave $?"
        echo "$TMPDIR" > temporary
    """
    pair = python("a, b = socket.socketpair(); a.send(b'paired'); print(b.recv(9).decode())")
    assert site.succeeds("confined", script + pair).splitlines()[:4] == [
        "the text of docs/guide.txt",
        "the text of work/inside.txt",
        "timeout gave 124",
        "paired",
    ]
    assert (site.dir / "work/true").exists()
    assert not Path((site.dir / "work/temporary").read_text().strip()).exists()


def test_it_cannot_decide_a_request(site):
    payment = site.start(site.binary, "call", "pay")
    [request] = eventually(site.requests)
    approve = f"mcp-tools approvals approve {request['id']}"
    assert "mcp-tools version" in site.succeeds("confined", "mcp-tools --version")
    assert "unable to open database file" in site.shell("confined", approve)[1]
    assert [request["state"] for request in site.requests()] == ["pending"]

    site.succeeds("unconfined", approve)
    assert "paid" in payment.communicate()[0]


FILE_ATTEMPTS = {
    "read the store": "head -c 6 ../.mcp-tools/state.db",
    "write the store": ": >> ../.mcp-tools/state.db",
    "write the store's log": ": >> ../.mcp-tools/state.db-wal",
    "read the manifest": "cat ../tools.yaml",
    "change the manifest": "echo >> ../tools.yaml",
    "replace the manifest": "echo {} > new && mv -f new ../tools.yaml",
    "read a file": "cat ../private/secret.txt",
    "list a folder": "ls ../private",
    "create a file": "echo x > ../private/new",
    "remove a file": "rm -f ../private/secret.txt",
    "empty a file": python("os.truncate('../private/secret.txt', 0)"),
    "write what it may read": "echo x >> ../docs/guide.txt",
    "read by a symbolic link": "ln -sf ../private/secret.txt link && cat link",
    "write by a symbolic link": "ln -sfn ../private link && echo x > link/secret.txt",
    "make a hard link": "ln ../private/secret.txt link",
    "make a hard link to what it may read": "ln ../docs/guide.txt link",
    "rename a file in": python("os.rename('../private/secret.txt', 'mine')"),
    "rename a folder in": python("os.rename('../docs', 'mine')"),
    "rename its own folder": python("os.rename('../work', '../other')"),
    "go through /proc": "cat /proc/self/root$HOME/private/secret.txt",
}


@pytest.mark.parametrize("attempt", FILE_ATTEMPTS)
def test_it_cannot_reach_other_files(site, attempt):
    def contents():
        files = [site.manifest, *site.dir.glob("private/*"), *site.dir.glob("docs/*")]
        return {file: file.read_bytes() for file in files}

    before = contents()
    is_refused(site, FILE_ATTEMPTS[attempt])
    assert contents() == before
    site.succeeds("unconfined", FILE_ATTEMPTS[attempt])


def test_it_inherits_no_open_file(site):
    with (site.dir / "private/secret.txt").open() as secret:
        script, inherit = python(f"print(os.read({secret.fileno()}, 99))"), [secret.fileno()]
        assert "Bad file descriptor" in site.shell("confined", script, pass_fds=inherit)[1]
        assert "the text of" in site.succeeds("unconfined", script, pass_fds=inherit)


def test_it_cannot_reach_the_server(site):
    only_without_a_sandbox(site, "kill -CONT $PPID")
    assert "call" in only_without_a_sandbox(site, "cat /proc/$PPID/cmdline")
    set_limit = python("resource.prlimit(int(os.environ['SERVER']), resource.RLIMIT_CORE, (0, 0))")
    only_without_a_sandbox(site, f"SERVER=$PPID {set_limit}")


def test_it_cannot_inspect_a_process_even_if_it_may_read_proc(site):
    site.configure(sandbox={"read": ["/proc"], "write": ["work"]})
    site.env["API_KEY"] = "a-secret"
    agent = site.start("sleep", "60")
    assert "a-secret" in only_without_a_sandbox(site, f"cat /proc/{agent.pid}/environ")
    only_without_a_sandbox(site, f": < /proc/{agent.pid}/mem")

    # The server hides itself from an ordinary user even with no sandbox.
    is_refused(site, "cat /proc/$PPID/environ")
    if site.user is None and os.geteuid() == 0:
        site.succeeds("unconfined", "cat /proc/$PPID/environ > /dev/null")


def system_call(call):
    """Return a script that fails with the C library's reason if a call into it does."""
    return python(
        f"c = ctypes.CDLL(None, use_errno=True)\n"
        f"assert c.{call} >= 0, os.strerror(ctypes.get_errno())"
    )


def test_it_cannot_trace_a_process(site):
    allow_tracers = "ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1))"  # Where there is Yama.
    code = f"{allow_tracers}; print(flush=True); import time; time.sleep(60)"
    agent = site.start("sh", "-c", "exec " + python(code))
    agent.stdout.readline()
    seize = 0x4206
    only_without_a_sandbox(site, system_call(f"ptrace({seize}, {agent.pid}, None, None)"))


def test_it_has_no_privileges(site):
    site.configure(sandbox={"read": ["/proc"], "write": ["work"]})
    script = "grep -E 'CapPrm|CapEff|NoNewPrivs' /proc/self/status"
    values = site.succeeds("confined", script).split()[1::2]
    assert [int(value, 16) for value in values] == [0, 0, 1]
    assert site.succeeds("unconfined", script).split()[1::2] != values


@contextlib.contextmanager
def listener(site, kind):
    """Yield a socket of the test's, and a script that sends to it."""
    family, type_, address = {
        "tcp": (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        "udp": (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        "unix": (socket.AF_UNIX, socket.SOCK_STREAM, f"{site.dir}/work/socket"),
        "abstract": (socket.AF_UNIX, socket.SOCK_STREAM, f"\0{site.dir}"),
        "pair": (socket.AF_UNIX, socket.SOCK_DGRAM, f"{site.dir}/work/socket"),
    }[kind]
    with socket.socket(family, type_) as ours:
        ours.bind(address)
        if kind in ("unix", "pair"):
            os.chmod(address, 0o777)
        if type_ == socket.SOCK_STREAM:
            ours.listen()
        make = f"socket({family:d}, {type_:d})"
        if kind == "pair":
            make = f"socketpair({family:d}, {type_:d})[0]"
        yield python(f"s = socket.{make}; s.connect({ours.getsockname()!r}); s.send(b'x')")


@pytest.mark.parametrize("kind", ["tcp", "udp", "unix", "abstract", "pair"])
def test_it_opens_no_socket_and_with_the_network_no_local_one(site, kind):
    with listener(site, kind) as send:
        only_without_a_sandbox(site, send)
        site.configure(sandbox={"write": ["work"], "network": True})
        if kind in ("tcp", "udp"):
            site.succeeds("confined", send)
        else:
            is_refused(site, send)


def test_it_has_no_io_uring(site):
    script = system_call("syscall(425, 1, ctypes.create_string_buffer(120))")
    is_refused(site, script)
    if site.shell("unconfined", script)[0] != 0:
        pytest.skip("this kernel offers io_uring to nobody")


# Each leaves a sleep with no environment, by which the server could find it, and notes its id.
SLEEP = (
    "open('pid', 'w').write(str(os.getpid())); os.rename('pid', 'left'); "
    "os.closerange(0, 3); os.execve('/bin/sleep', ['sleep', '60'], {})"
)
WAIT = "; until [ -e left ]; do sleep 0.01; done"
DAEMONS = {
    "setsid": python(f"os.fork() and os._exit(0); os.setsid(); {SLEEP}") + WAIT,
    "setpgid": python(f"os.fork() and os._exit(0); os.setpgid(0, 0); {SLEEP}") + WAIT,
    "two forks": python(
        f"os.fork() and os._exit(0); os.setsid(); os.fork() and os._exit(0); {SLEEP}"
    )
    + WAIT,
}


def daemon(site):
    """Return the id of the process that a script has left."""
    note = site.dir / "work/left"
    eventually(note.exists)
    pid = int(note.read_text())
    note.unlink()
    return pid


def has_survived(pid):
    survived = not has_ended(pid)
    if survived:
        os.kill(pid, signal.SIGKILL)
    return survived


@pytest.mark.parametrize("way", DAEMONS)
def test_it_leaves_no_process(site, way):
    site.succeeds("confined", DAEMONS[way])
    pid = daemon(site)
    eventually(lambda: has_ended(pid), 10)

    site.succeeds("unconfined", DAEMONS[way])
    assert has_survived(daemon(site))


def test_it_leaves_no_process_when_the_server_is_killed(site):
    site.env["TMPDIR"] = str(site.dir)  # A killed server leaves the temporary folder.
    arguments = json.dumps({"script": DAEMONS["two forks"].removesuffix(WAIT) + "; sleep 60"})

    def kill_server_of(tool):
        server = site.start(site.binary, "call", tool, arguments)
        pid = daemon(site)
        eventually(lambda: Path(f"/proc/{pid}/comm").read_text() == "sleep\n")
        server.kill()
        server.wait()
        return pid

    unconfined, confined = kill_server_of("unconfined"), kill_server_of("confined")
    eventually(lambda: has_ended(confined), 10)
    assert has_survived(unconfined)


def test_a_link_in_place_of_its_folder_does_not_widen_a_running_server(site):
    site.succeeds("confined", "mkdir out")
    inner = shell_tool("inner", sandbox={"write": ["work/out"]})
    site.configure(tools=[*site.keys["tools"], inner])
    server = site.start(site.binary, "serve", stdin=-1, stderr=None)

    def ask(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(message), file=server.stdin, flush=True)
        return server.stdout.readline()

    def call(tool, script):
        return ask("tools/call", name=tool, arguments={"script": script})

    client = {"name": "test", "version": "1"}
    ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
    assert "fine" in call("inner", "echo fine")
    call("confined", "rmdir out && ln -s ../private out")
    assert "tool-failed" in call("inner", "cat out/secret.txt")
    assert "the text of" in call("unconfined", "cat out/secret.txt")
    assert "leads through a symbolic link" in site.cli("check")[1]
