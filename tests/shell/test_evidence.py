"""What a command line tells of whose a change is, beyond the files that it surely writes."""

import pytest

from refcoord.shell.plan import plans_by_worktree
from tests.support.world import World

APP = "src/app.py"
NODE, WEB, LOCK = "package.json", "packages/web/package.json", "package-lock.json"
NPM_LOCKS = [LOCK, "npm-shrinkwrap.json"]
UV = ["pyproject.toml", "uv.lock"]
FILES = {
    NODE: '{"name": "shop"}',
    WEB: '{\n  "name": "@shop/site"\n}',
    "packages/api/package.json": '{"name": "api", "dependencies": {"@shop/site": "1"}}',
    LOCK: "",
    "pnpm-lock.yaml": "",
    "yarn.lock": "",
    "pyproject.toml": "",
    "uv.lock": "",
    "Cargo.toml": "",
    "Cargo.lock": "",
    "core/Cargo.toml": '[package]\nname = "shop-core"\n',
    "svc/go.mod": "",
}
NAMED = {
    "npm install ms": [NODE, *NPM_LOCKS],
    "cd src && npm i -D ms 2>&1 | tail": [NODE, *NPM_LOCKS],
    "npm install": NPM_LOCKS,
    "npm audit fix": [NODE, *NPM_LOCKS],
    "npm --prefix packages/web rm ms": [WEB, *NPM_LOCKS],
    "npm install ms -w packages/web": [WEB, *NPM_LOCKS],
    "npm install ms --workspace=@shop/site": [WEB, *NPM_LOCKS],
    "pnpm -C packages/web add ms": [WEB, "pnpm-lock.yaml"],
    "pnpm --filter site add ms": [WEB, "pnpm-lock.yaml"],
    "pnpm add -w ms": [NODE, "pnpm-lock.yaml"],
    "pnpm -r update": [NODE, WEB, "packages/api/package.json", "pnpm-lock.yaml"],
    "yarn": ["yarn.lock"],
    "yarn workspace @shop/site add ms": [WEB, "yarn.lock"],
    "bun add ms": [NODE, "bun.lock", "bun.lockb"],
    "uv add --dev httpx": UV,
    "python3 -m uv remove httpx": UV,
    "uv sync": ["uv.lock"],
    "poetry add httpx": ["pyproject.toml", "poetry.lock"],
    "pdm lock": ["pdm.lock"],
    "pipenv install httpx": ["Pipfile", "Pipfile.lock"],
    "cargo add -p shop-core serde": ["core/Cargo.toml", "Cargo.lock"],
    "cargo add serde --manifest-path core/Cargo.toml": ["core/Cargo.toml", "Cargo.lock"],
    "go -C svc mod tidy": ["svc/go.mod", "svc/go.sum", "svc/go.work.sum"],
    "bundle add rake": ["Gemfile", "Gemfile.lock"],
    "composer require a/b": ["composer.json", "composer.lock"],
}
FIXED = {
    "ruff format src/app.py": [APP],
    "ruff check --fix --config pyproject.toml src/app.py": [APP],
    "uv run --with ruff ruff format src/app.py": [APP],
    "uv run --directory src python -m black app.py": [APP],
    "npx -y prettier@3 --write src/app.py": [APP],
    "pnpm -C src exec eslint --fix app.py": [APP],
    "yarn prettier -w src/app.py": [APP],
    "npm exec -- eslint src/app.py --fix": [APP],
    "gofmt -l -w src/app.py": [APP],
    "cargo +nightly fmt -- src/app.py": [APP],
    "bundle exec rubocop -A src/app.py": [APP],
    "cargo fmt": [],
    "ruff check --fix src .": [],
    'ruff format "$FILE"': [],
    "npm run lint:fix": [],
    "npm run lint -- --fix": [],
    "pnpm format": [],
    "make fmt": [],
    "uvx pre-commit run --all-files": [],
}
NOTHING = [
    "pytest src/app.py",
    "uv run pytest src/app.py",
    "ruff check src/app.py",
    "ruff format --check src/app.py",
    "cargo fmt -- --check",
    "npx prettier --check src/app.py",
    "yarn prettier --check src/app.py",
    "npm run format:check",
    "make test",
    "npm ci",
    "npm audit",
    "npm test",
    "npm install -g ms",
    "npm install --dry-run ms",
    'npm --prefix "$THERE" install ms',
    "pnpm install --frozen-lockfile",
    "uv pip install httpx",
    "go mod graph",
    "python tool.py -c src/app.py",
    "python -m json.tool <<END\nsrc/app.py\nEND",
]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    tree = World(tmp_path_factory.mktemp("evidence").resolve()).found()
    tree.commit(FILES)
    return tree


def plan_of(tree, script):
    [(_, plan)] = plans_by_worktree(script, str(tree.path))
    assert plan.writes == []
    return plan


@pytest.mark.parametrize(("script", "paths"), [*NAMED.items(), *FIXED.items()])
def test_the_files_that_a_package_manager_or_a_fixer_is_told_to_write(tree, script, paths):
    plan = plan_of(tree, script)
    assert set(plan.named) == {str(tree.path / path) for path in paths}
    assert plan.runs_fixer == (script in FIXED)


@pytest.mark.parametrize("script", NOTHING)
def test_a_mere_argument_or_a_check_names_nothing(tree, script):
    plan = plan_of(tree, script)
    assert (plan.named, plan.inline, plan.runs_fixer) == ([], [], False)


@pytest.mark.parametrize(
    "script",
    [
        "python3.12 -uc 'go()'",
        "python - <<'END'\ngo()\nEND",
        "uv run python <<END\ngo()\nEND",
        "node --input-type module -e 'go()'",
        "perl -Mstrict -e 'go()'",
        "ruby -rjson -e 'go()'",
    ],
)
def test_an_inline_script_is_kept_with_its_folder(tree, script):
    [(text, folder)] = plan_of(tree, f"cd src && {script}").inline
    assert (text.strip(), folder) == ("go()", str(tree.path / "src"))
