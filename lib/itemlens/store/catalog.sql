-- The catalog says which result files are current, and holds all that people type. Times are ISO 8601 in UTC.

create table benchmarks (
    benchmark integer primary key autoincrement,
    name text not null unique,
    results_file integer not null,          -- results/<number>.duckdb
    layers_version integer not null default 0
);

-- Every file number ever given out. A file is current while it has a benchmark and is not retired.
create table files (
    file integer primary key autoincrement,
    kind text not null check (kind in ('results', 'texts')),
    benchmark integer,
    created_at text not null,
    retired_at text
);

-- Choices that lie over the imported data; deleting a row undoes it. The value is JSON. Kinds and subjects:
-- 'label' (run number), 'threshold' (metric name), 'primary' (''), 'hidden' (field name), 'sealed' (''),
-- 'clusters' (view), 'embeddings' (''), 'filter' and 'column' (its name), 'sizes' and 'credit' (''),
-- 'rubric' (the name of its metric or judge).
create table layers (
    benchmark integer not null references benchmarks on delete cascade,
    kind text not null,
    subject text not null,
    value text not null,
    primary key (benchmark, kind, subject)
);

create table models (model text not null, field text not null, value text not null, primary key (model, field));

-- Append-only. A row without a status withdraws the reviewer's last verdict on the item.
create table verdicts (
    verdict integer primary key autoincrement,
    benchmark integer not null references benchmarks on delete cascade,
    item integer not null,
    content_hash text,
    reviewer text not null,
    status text check (status in ('verified', 'revised', 'rejected', 'unsure')),
    keys text,                              -- a JSON list
    defect text,
    note text,
    settles integer not null default 0,     -- it ends a dispute between earlier verdicts
    queue text,
    created_at text not null
);

-- Append-only. A row without a grader undoes the metric's last regrade.
create table regrades (
    regrade integer primary key autoincrement,
    benchmark integer not null references benchmarks on delete cascade,
    metric text not null,
    grader text,                            -- JSON
    author text not null,
    reason text,
    created_at text not null
);

create table regraded_scores (
    regrade integer not null references regrades on delete cascade,
    response integer not null,
    answer text,
    value real,
    primary key (regrade, response)
) without rowid;

-- Findings, cards, scans, looks, leaderboards, decisions, field results, selections, ratings and opinions, as JSON.
create table documents (
    kind text not null,
    name text not null,
    benchmark integer references benchmarks on delete cascade,
    body text not null,
    updated_at text not null,
    primary key (kind, name)
);
