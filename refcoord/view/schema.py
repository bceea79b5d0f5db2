"""The view's tables. A change of format is a new entry; released entries never change."""

_OWNED = "clone TEXT, session TEXT, session_kind TEXT, branch TEXT"

MIGRATIONS = [
    f"""
    CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
    CREATE TABLE trees (name TEXT PRIMARY KEY, root, stamp, settings) WITHOUT ROWID;
    CREATE TABLE clones (
        id TEXT PRIMARY KEY, person, email, key, listed, new_key, first_seen, skew, skew_at
    ) WITHOUT ROWID;
    INSERT INTO clones VALUES ('', '', '', '', 1, 0, 0, NULL, 0);

    CREATE TABLE sessions (
        {_OWNED}, client, started, seen, live_until, ended, idle, activity, features, context,
        status, doc, paths, PRIMARY KEY (clone, session)
    ) WITHOUT ROWID;
    CREATE TABLE conversations (id TEXT PRIMARY KEY, session) WITHOUT ROWID;
    CREATE TABLE claims (
        {_OWNED}, id TEXT, kind, text, key TEXT, run TEXT, reason, counter, created, renewed,
        expires, deadline, confirmed_until, forces, automatic, tree, PRIMARY KEY (clone, id)
    ) WITHOUT ROWID;
    CREATE INDEX claims_by_key ON claims (key, run);
    CREATE INDEX claims_by_counter ON claims (counter);
    CREATE TABLE endings (
        {_OWNED}, claim TEXT, takeover, holder TEXT, kind, text, cause, reason, commit_id, created,
        at, keep_until, published, PRIMARY KEY (holder, claim, takeover, clone)
    ) WITHOUT ROWID;
    CREATE TABLE edits (
        {_OWNED}, path, key TEXT, state, at, commit_id, marks, tree, subagent, version,
        PRIMARY KEY (clone, key, session, subagent, tree, state)
    ) WITHOUT ROWID;
    CREATE INDEX edits_by_key ON edits (key);
    CREATE TABLE encounters (
        {_OWNED}, to_clone, to_session, path, cause, at,
        PRIMARY KEY (clone, session, to_clone, to_session, path, cause)
    ) WITHOUT ROWID;
    CREATE TABLE fragments (
        {_OWNED}, id TEXT, path, key TEXT, text, position, at, PRIMARY KEY (clone, id)
    );
    CREATE INDEX fragments_by_key ON fragments (key);
    CREATE TABLE folds (
        {_OWNED}, id, fragment TEXT, round, state, cause, commit_id, marks, at, confirmed,
        PRIMARY KEY (clone, fragment)
    ) WITHOUT ROWID;
    CREATE TABLE messages (
        {_OWNED}, id TEXT, to_clone TEXT, to_session, to_email, kind, text, paths, feature, at,
        expires, deadline, lifted, PRIMARY KEY (to_clone, clone, id)
    ) WITHOUT ROWID;
    CREATE TABLE receipts (
        {_OWNED}, message TEXT, at, delivered, lifted, report, reply,
        PRIMARY KEY (clone, message, session)
    ) WITHOUT ROWID;
    CREATE TABLE commands (
        session TEXT, subagent TEXT, tree TEXT, started, facts,
        PRIMARY KEY (session, subagent, tree)
    );
    CREATE TABLE commits (id TEXT PRIMARY KEY, session, at) WITHOUT ROWID;
    CREATE TABLE notices (
        session TEXT, text TEXT, topic, at, PRIMARY KEY (session, text)
    ) WITHOUT ROWID;
    CREATE TABLE told (topic TEXT PRIMARY KEY, at) WITHOUT ROWID;

    CREATE TABLE records (
        kind TEXT, clone TEXT, repository, sequence, received, needed_until, body, signature,
        PRIMARY KEY (kind, clone)
    );
    CREATE TABLE slots (
        ref TEXT, name TEXT, objects, sequence, problem, PRIMARY KEY (ref, name)
    ) WITHOUT ROWID;
    CREATE TABLE sealed (
        kind TEXT, sequence, signature, PRIMARY KEY (kind, sequence)
    ) WITHOUT ROWID;
    CREATE TABLE tips (ref TEXT PRIMARY KEY, commit_id) WITHOUT ROWID;
    """,
    """
    DROP TABLE commands;
    CREATE TABLE commands (
        session TEXT, session_kind, subagent TEXT, tree TEXT, call_id TEXT, script, started, ended,
        is_reported, effects, stamps
    );
    CREATE INDEX commands_by_end ON commands (tree, ended);

    ALTER TABLE edits ADD COLUMN base TEXT DEFAULT '';
    ALTER TABLE edits ADD COLUMN ranges TEXT DEFAULT '';
    CREATE TABLE branches (
        source, branch TEXT, tip, commits, base, target, target_tip, person, email, at, standing,
        tree TEXT, span TEXT, gain TEXT
    );
    CREATE TABLE changes (span TEXT, path TEXT, old, new, PRIMARY KEY (path, span)) WITHOUT ROWID;
    CREATE INDEX changes_by_span ON changes (span);
    CREATE TABLE comparisons (old TEXT, new TEXT, hunks, at, PRIMARY KEY (old, new)) WITHOUT ROWID;
    CREATE TABLE answers (question TEXT PRIMARY KEY, answer TEXT, at)
    """,
]
