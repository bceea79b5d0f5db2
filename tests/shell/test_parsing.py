"""What a command line is understood to write, without running it."""

import pytest

from refcoord.shell.plan import plans_by_worktree
from tests.support.world import World

APP, AUTH, GUIDE = "src/app.py", "src/auth.py", "docs/guide.md"
WRITES = {
    "echo x > src/app.py": [APP],
    "echo x>>src/app.py": [APP],
    "make &> log 2>&1 >&2": ["log"],
    "> src/app.py": [APP],
    "echo x 2> err >| out": ["err", "out"],
    "cat > src/app.py <<'END'\nrm README.md\nEND": [APP],
    "cat <<END > src/app.py\n$(rm README.md)\nEND": [APP, "README.md"],
    "cat <<END | tee src/app.py\nx\nEND": [APP],
    "tee <<END src/app.py\nx\nEND": [APP],
    "cd src && cat > app.py <<END\nx\nEND\nrm auth.py": [APP, AUTH],
    "bash <<'END'\nrm src/app.py\nEND": [APP],
    "sh <<< 'rm src/app.py'": [APP],
    "ls | tee -a src/app.py log": [APP, "log"],
    "ls\nrm src/app.py": [APP],
    "rm \\\n  src/app.py": [APP],
    "true && rm 2>/dev/null src/app.py": [APP],
    "cd src && rm app.py": [APP],
    "cd src && make 2>&1 | tee app.py": [APP],
    "cd src && make 2>&1 | tail; rm app.py": [APP],
    "cd src; cd ../docs || exit; rm guide.md": [GUIDE],
    "(cd src; rm app.py); rm README.md": [APP, "README.md"],
    "cd src | cat; rm README.md": ["README.md"],
    "cd src; cd -; rm README.md": ["README.md"],
    "pushd src; rm app.py; popd; rm README.md": [APP, "README.md"],
    'cd src; cd "$(git rev-parse --show-toplevel)"; rm README.md': ["README.md"],
    'rm "$(pwd)/src/app.py" "$PWD"/README.md': [APP, "README.md"],
    'cd "$SOMEWHERE" && bash -c "rm app.py"': [],
    'cd "$(mktemp -d)" && touch app.py': [],
    "{ echo a; echo b; } > src/app.py": [APP],
    "if true; then rm src/app.py; else rm src/auth.py; fi": [APP, AUTH],
    'for f in src/*.py; do sed -i s/1/2/ "$f"; done': [APP, AUTH],
    "while read -r line; do echo $line; done < README.md > log": ["log"],
    'F=src/app.py; rm "${F}"': [APP],
    'export F="src/app.py src/auth.py"; rm $F': [APP, AUTH],
    "echo $(rm src/app.py) `rm src/auth.py`": [APP, AUTH],
    "bash -lc 'cd src && sh -c \"rm app.py\"'": [APP],
    "bash -n -c 'rm src/app.py'": [],
    "eval 'rm src/app.py'": [APP],
    "sudo -u me env A=1 timeout 5 nice -n 1 /bin/rm -f -- src/app.py": [APP],
    "time rm src/app.py": [APP],
    "\\rm src/app.py": [APP],
    "command -v rm src/app.py": [],
    "rm src/a*.py": [APP, AUTH],
    "rm src/{app,auth}.py": [APP, AUTH],
    "rm src/ap[p].py": [APP],
    "rm 'src/*.py' src/\\*": ["src/*.py", "src/*"],
    "touch 'a b' \"c d\" e\\ f g'h'\"i\"": ["a b", "c d", "e f", "ghi"],
    'touch "app/[id]/é.tsx"': ["app/[id]/é.tsx"],
    "sed -i.bak -e s/1/2/ -e s/3/4/ src/app.py": [APP],
    "sed -i '' s/1/2/ src/app.py": [APP],
    "sed -Ei s/1/2/ src/app.py src/auth.py": [APP, AUTH],
    "perl -pi -e s/1/2/ src/app.py": [APP],
    "perl -0777 -i -pe s/1/2/ src/app.py": [APP],
    "perl lint.pl -i src/app.py": [],
    "awk -i inplace 1 src/app.py": [APP],
    "mv src/app.py docs": [APP, "docs/app.py"],
    "cp README.md src/app.py": [APP],
    "cp -n README.md src/app.py": [],
    "cp -t docs src/app.py": ["docs/app.py"],
    "cp -r docs src": ["src/docs/guide.md"],
    "rsync -a docs/ src/": ["src/guide.md"],
    "rsync --dry-run -a docs/ src/": [],
    "chmod -x src/app.py": [APP],
    "truncate -s 0 src/app.py": [APP],
    "dd if=README.md of=src/app.py": [APP],
    "sort -o src/app.py README.md": [APP],
    "git rm -q src/app.py": [APP],
    "git rm --cached src/app.py": [],
    "git -C src mv app.py main.py": [APP, "src/main.py"],
    "rm src/app.py; echo 'unfinished": [APP],
}
READ_ONLY = [
    "ls -la src",
    "cat src/app.py | grep -n app | head -3 2>/dev/null",
    "sed -n 1,5p src/app.py",
    "find . -name '*.py' | xargs wc -l",
    "git status --short && git diff HEAD -- src; git log --oneline | head",
    "git stash list",
    "git clean -nd",
    "git commit --dry-run -a",
    "echo 'rm src/app.py > x'  # git reset --hard",
    "grep -r 'git stash' . >&2",
    "cat <<'END'\n$(git reset --hard)\nEND",
    "[[ a > b ]] && echo $((2 > 1))",
    "bash -c 'ls'",
]
OPAQUE = ["python -c 'print(1)'", "make", "find . -delete", "ls | xargs rm", "sh run.sh", "rm $X"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("parsing").resolve())
    return world.join(world.repository()).path


def plan_of(script, root):
    [(tree, plan)] = plans_by_worktree(script, str(root))
    return {tree.relative(write.place) for write in plan.writes}, plan


@pytest.mark.parametrize(("script", "files"), WRITES.items())
def test_the_files_that_a_line_writes(root, script, files):
    assert plan_of(script, root)[0] == set(files)


@pytest.mark.parametrize("script", READ_ONLY)
def test_a_read_only_line_needs_no_look_at_the_tree(root, script):
    _, plan = plan_of(script, root)
    assert plan.writes + plan.git_calls + plan.folders == []


@pytest.mark.parametrize("script", OPAQUE)
def test_any_other_program_is_watched(root, script):
    assert plan_of(script, root)[1].folders
