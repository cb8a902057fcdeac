BEGIN;
CREATE TABLE tasks (task TEXT PRIMARY KEY, plan TEXT) WITHOUT ROWID;
INSERT INTO tasks VALUES ('between_passes', 'plan:f4b33135c18e4e275f656ff5');
INSERT INTO tasks VALUES ('between_rounds', 'plan:6f2642217d0f984607fc107c');
INSERT INTO tasks VALUES ('branches', 'plan:37fe7ae17554f3c394b8bb4e');
INSERT INTO tasks VALUES ('by_cron', 'plan:4cfdf746463b4bd39177c41a');
INSERT INTO tasks VALUES ('counter', 'plan:b7abade926c170aecb65a8b4');
INSERT INTO tasks VALUES ('crashing', 'plan:20d665829aa690ac676a79ac');
INSERT INTO tasks VALUES ('early_signal', 'plan:c38da1cba095975097744fea');
INSERT INTO tasks VALUES ('faulty', 'plan:ff3e642dd2d6ee2c22eaeb33');
INSERT INTO tasks VALUES ('in_backoff', 'plan:5d03702f859c87cce9924035');
INSERT INTO tasks VALUES ('in_batch', 'plan:950cb59e018176278c1d2ce0');
INSERT INTO tasks VALUES ('in_child', 'plan:4db9be0fa64669279f06801f');
INSERT INTO tasks VALUES ('in_parallel', 'plan:6ade9dc8b2972b97116e12b7');
INSERT INTO tasks VALUES ('in_pass', 'plan:e5257b64b03714bca687da1a');
INSERT INTO tasks VALUES ('in_round', 'plan:d2253b45dabf8eecd054a8c2');
INSERT INTO tasks VALUES ('in_step', 'plan:63d44aadbf45c59669a35445');
INSERT INTO tasks VALUES ('invalid', 'plan:f04e78f0f80638867721b168');
INSERT INTO tasks VALUES ('joined', 'plan:29b800451eb9d91b95c91ab3');
INSERT INTO tasks VALUES ('leaf', 'plan:5bc9684972c20c8c53b7e029');
INSERT INTO tasks VALUES ('missing_code', 'plan:6473d8fdc8002aa64ffc3e7a');
INSERT INTO tasks VALUES ('napper', 'plan:b10e34a19a2de1f8cfac3997');
INSERT INTO tasks VALUES ('parent', 'plan:9ad374e6191cc8206053ae0b');
INSERT INTO tasks VALUES ('paused', 'plan:e4f3ff0dd20e21dd0a2ad5e4');
INSERT INTO tasks VALUES ('queued', 'plan:ed7efe2537c87122b5e7808a');
INSERT INTO tasks VALUES ('rate_limited', 'plan:c4891906df44f3a259580dcc');
INSERT INTO tasks VALUES ('restarted', 'plan:cef5981275cd3244ff5d0cef');
INSERT INTO tasks VALUES ('stops', 'plan:21ffdebced00343b1357ecbe');
INSERT INTO tasks VALUES ('values', 'plan:737969d9b88689236368f444');
CREATE TABLE lifecycles (
            id TEXT PRIMARY KEY, seq INT, kind TEXT, actor TEXT, run_id TEXT, unit TEXT, task TEXT,
            release TEXT, principal TEXT, parent_id TEXT, listing TEXT, listed_at INT, status TEXT,
            phase TEXT, started_at INT, ended_at INT, plan TEXT, key TEXT, fingerprint TEXT,
            restart_of TEXT, next_round_at INT, error TEXT, exit TEXT, timed INT, pauses INT,
            blocks INT, faulty INT, stopping INT
        ) WITHOUT ROWID;
INSERT INTO lifecycles VALUES ('1e33ze0yzcgq', 71, 'task_run', '1e33ze0yzcgq', '1e33ze0yzcgq', '1e33ze0yzcgq', 'missing_code', 'default', NULL, NULL, 'root', 1893456001000000, 'BLOCKED', 'RUNNING', 1893456001000000, NULL, 'plan:6473d8fdc8002aa64ffc3e7a', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 1, 0, 0);
INSERT INTO lifecycles VALUES ('1e33ze0yzcgr', 76, 'task_run', '1e33ze0yzcgr', '1e33ze0yzcgr', '1e33ze0yzcgr', 'faulty', 'default', NULL, NULL, 'root', 1893456001000000, 'BLOCKED', 'RUNNING', 1893456001000000, NULL, 'plan:ff3e642dd2d6ee2c22eaeb33', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 1, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42f', 88, 'task_run', '9aherbk2e42f', '9aherbk2e42f', '9aherbk2e42f', 'values', 'default', 'ops', NULL, 'root', 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:737969d9b88689236368f444', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42g', 93, 'task_run', '9aherbk2e42g', '9aherbk2e42g', '9aherbk2e42g', 'in_step', 'default', 'ops', NULL, 'root', 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:63d44aadbf45c59669a35445', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42h', 98, 'task_run', '9aherbk2e42h', '9aherbk2e42h', '9aherbk2e42h', 'in_backoff', 'default', 'ops', NULL, 'root', 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:5d03702f859c87cce9924035', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42j', 106, 'task_run', '9aherbk2e42j', '9aherbk2e42j', '9aherbk2e42j', 'in_child', 'default', 'ops', NULL, 'root', 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:4db9be0fa64669279f06801f', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42k', 108, 'task_run', '9aherbk2e42k', '9aherbk2e42k', '9aherbk2e42j', 'napper', 'default', 'ops', '9aherbk2e42j', 'child', 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:b10e34a19a2de1f8cfac3997', 'shared', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42m', 114, 'task_run', '9aherbk2e42m', '9aherbk2e42m', '9aherbk2e42m', 'joined', 'default', 'ops', NULL, 'root', 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:29b800451eb9d91b95c91ab3', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42n', 120, 'task_run', '9aherbk2e42n', '9aherbk2e42n', '9aherbk2e42n', 'parent', 'default', 'ops', NULL, 'root', 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:9ad374e6191cc8206053ae0b', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42p', 122, 'task_run', '9aherbk2e42p', '9aherbk2e42p', '9aherbk2e42p', 'leaf', 'default', 'ops', '9aherbk2e42n', 'child', 1893456002000000, 'SCHEDULED', 'SCHEDULED', NULL, NULL, 'plan:5bc9684972c20c8c53b7e029', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42q', 128, 'task_run', '9aherbk2e42q', '9aherbk2e42q', '9aherbk2e42q', 'between_passes', 'default', 'ops', NULL, 'root', 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:f4b33135c18e4e275f656ff5', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42r', 131, 'subtask_loop', '9aherbk2e42r', '9aherbk2e42q', '9aherbk2e42q', 'between_passes', 'default', 'ops', '9aherbk2e42q', NULL, 1893456002000000, 'RUNNING', '', 1893456002000000, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42s', 138, 'task_run', '9aherbk2e42s', '9aherbk2e42s', '9aherbk2e42s', 'in_pass', 'default', 'ops', NULL, 'root', 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:e5257b64b03714bca687da1a', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42t', 141, 'subtask_loop', '9aherbk2e42t', '9aherbk2e42s', '9aherbk2e42s', 'in_pass', 'default', 'ops', '9aherbk2e42s', NULL, 1893456002000000, 'RUNNING', '', 1893456002000000, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42v', 152, 'task_run', '9aherbk2e42v', '9aherbk2e42v', '9aherbk2e42v', 'in_batch', 'default', 'ops', NULL, 'root', 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:950cb59e018176278c1d2ce0', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42w', 155, 'run_tasks', '9aherbk2e42w', '9aherbk2e42v', '9aherbk2e42v', 'in_batch', 'default', 'ops', '9aherbk2e42v', NULL, 1893456002000000, 'RUNNING', '', 1893456002000000, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42x', 172, 'task_run', '9aherbk2e42x', '9aherbk2e42x', '9aherbk2e42x', 'rate_limited', 'default', 'ops', NULL, 'root', 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:c4891906df44f3a259580dcc', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42y', 175, 'run_tasks', '9aherbk2e42y', '9aherbk2e42x', '9aherbk2e42x', 'rate_limited', 'default', 'ops', '9aherbk2e42x', NULL, 1893456002000000, 'RUNNING', '', 1893456002000000, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e42z', 183, 'task_run', '9aherbk2e42z', '9aherbk2e42z', '9aherbk2e42z', 'in_parallel', 'default', 'ops', NULL, 'root', 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:6ade9dc8b2972b97116e12b7', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e430', 192, 'task_run', '9aherbk2e430', '9aherbk2e430', '9aherbk2e430', 'early_signal', 'default', 'ops', NULL, 'root', 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:c38da1cba095975097744fea', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e431', 197, 'task_run', '9aherbk2e431', '9aherbk2e431', '9aherbk2e431', 'paused', 'default', 'ops', NULL, 'root', 1893456002000000, 'PAUSED', 'RUNNING', 1893456002000000, NULL, 'plan:e4f3ff0dd20e21dd0a2ad5e4', 'open', NULL, NULL, NULL, NULL, NULL, 0, 1, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e432', 204, 'task_run', '9aherbk2e432', '9aherbk2e432', '9aherbk2e432', 'between_rounds', 'default', 'ops', NULL, 'root', 1893456002000000, 'POLLING', 'POLLING', 1893456002000000, NULL, 'plan:6f2642217d0f984607fc107c', 'open', '68ffcdae0465a8f8f6c17936', NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e433', 207, 'polling_loop', '9aherbk2e433', '9aherbk2e432', '9aherbk2e432', 'between_rounds', 'default', 'ops', '9aherbk2e432', 'polling', 1893456002000000, 'POLLING', '', 1893456002000000, NULL, '', NULL, NULL, NULL, 1893459602000000, NULL, NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e433.1', 209, 'round', '9aherbk2e433', '9aherbk2e432', '9aherbk2e433.1', 'between_rounds', 'default', 'ops', '9aherbk2e432', 'child', 1893456002000000, 'SUCCEEDED', '', 1893456002000000, 1893456002000000, '', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e434', 210, 'task_run', '9aherbk2e434', '9aherbk2e434', '9aherbk2e433.1', 'counter', 'default', 'ops', '9aherbk2e433.1', NULL, 1893456002000000, 'SUCCEEDED', 'RUNNING', 1893456002000000, 1893456002000000, 'plan:b7abade926c170aecb65a8b4', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e435', 222, 'task_run', '9aherbk2e435', '9aherbk2e435', '9aherbk2e435', 'by_cron', 'default', 'ops', NULL, 'root', 1893456002000000, 'POLLING', 'POLLING', 1893456002000000, NULL, 'plan:4cfdf746463b4bd39177c41a', 'open', '68ffcdae0465a8f8f6c17936', NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e436', 225, 'polling_loop', '9aherbk2e436', '9aherbk2e435', '9aherbk2e435', 'by_cron', 'default', 'ops', '9aherbk2e435', 'polling', 1893456002000000, 'POLLING', '', 1893456002000000, NULL, '', NULL, NULL, NULL, 1893463200000000, NULL, NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e437', 229, 'task_run', '9aherbk2e437', '9aherbk2e437', '9aherbk2e437', 'in_round', 'default', 'ops', NULL, 'root', 1893456002000000, 'POLLING', 'POLLING', 1893456002000000, NULL, 'plan:6d9c634ed72ff677f606ff5c', 'open', '68ffcdae0465a8f8f6c17936', NULL, NULL, NULL, NULL, 0, 0, 0, 0, 1);
INSERT INTO lifecycles VALUES ('9aherbk2e438', 232, 'polling_loop', '9aherbk2e438', '9aherbk2e437', '9aherbk2e437', 'in_round', 'default', 'ops', '9aherbk2e437', 'polling', 1893456002000000, 'POLLING', '', 1893456002000000, NULL, '', NULL, NULL, NULL, 1893456062000000, NULL, NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e438.1', 234, 'round', '9aherbk2e438', '9aherbk2e437', '9aherbk2e438.1', 'in_round', 'default', 'ops', '9aherbk2e437', 'child', 1893456002000000, 'RUNNING', '', 1893456002000000, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e439', 235, 'task_run', '9aherbk2e439', '9aherbk2e439', '9aherbk2e438.1', 'counter', 'default', 'ops', '9aherbk2e438.1', NULL, 1893456002000000, 'SUCCEEDED', 'RUNNING', 1893456002000000, 1893456002000000, 'plan:b7abade926c170aecb65a8b4', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e43a', 243, 'task_run', '9aherbk2e43a', '9aherbk2e43a', '9aherbk2e438.1', 'napper', 'default', 'ops', '9aherbk2e438.1', NULL, 1893456002000000, 'RUNNING', 'RUNNING', 1893456002000000, NULL, 'plan:b10e34a19a2de1f8cfac3997', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e43b', 256, 'task_run', '9aherbk2e43b', '9aherbk2e43b', '9aherbk2e43b', 'leaf', 'default', NULL, NULL, 'trial', 1893456002000000, 'SCHEDULED', 'SCHEDULED', NULL, NULL, 'plan:5bc9684972c20c8c53b7e029', 'open', NULL, NULL, NULL, NULL, NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e43c', 259, 'task_run', '9aherbk2e43c', '9aherbk2e43c', '9aherbk2e43c', 'restarted', 'default', NULL, NULL, 'root', 1893456002000000, 'ABORTED', 'RUNNING', 1893456002000000, 1893456012000000, 'plan:cef5981275cd3244ff5d0cef', 'open', NULL, NULL, NULL, 'Aborted: it was aborted', NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e43d', 279, 'task_run', '9aherbk2e43d', '9aherbk2e43d', '9aherbk2e43d', 'restarted', 'default', NULL, NULL, 'root', 1893456012000000, 'RUNNING', 'RUNNING', 1893456012000000, NULL, 'plan:cef5981275cd3244ff5d0cef', 'open', NULL, '9aherbk2e43c', NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e43e', 286, 'task_run', '9aherbk2e43e', '9aherbk2e43e', '9aherbk2e43e', 'in_round', 'default', 'ops', NULL, 'root', 1893456012000000, 'SCHEDULED', 'SCHEDULED', NULL, NULL, 'plan:d2253b45dabf8eecd054a8c2', 'open', '68ffcdae0465a8f8f6c17936', NULL, NULL, NULL, NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e43f', 290, 'task_run', '9aherbk2e43f', '9aherbk2e43f', '9aherbk2e43f', 'crashing', 'default', NULL, NULL, 'root', 1893456012000000, 'RUNNING', 'RUNNING', 1893456012000000, NULL, 'plan:20d665829aa690ac676a79ac', 'takes the last worker', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('9aherbk2e43g', 293, 'task_run', '9aherbk2e43g', '9aherbk2e43g', '9aherbk2e43g', 'queued', 'default', NULL, NULL, 'root', 1893456012000000, 'RUNNING', 'RUNNING', 1893456012000000, NULL, 'plan:ed7efe2537c87122b5e7808a', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('trgcpm3mzbmq', 12, 'task_run', 'trgcpm3mzbmq', 'trgcpm3mzbmq', 'trgcpm3mzbmq', 'branches', 'default', NULL, NULL, 'root', 1893456001000000, 'SUCCEEDED', 'RUNNING', 1893456001000000, 1893456001000000, 'plan:37fe7ae17554f3c394b8bb4e', 'ended', NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('trgcpm3mzbmr', 29, 'task_run', 'trgcpm3mzbmr', 'trgcpm3mzbmr', 'trgcpm3mzbmr', 'stops', 'default', NULL, NULL, 'root', 1893456001000000, 'FAILED', 'RUNNING', 1893456001000000, 1893456001000000, 'plan:21ffdebced00343b1357ecbe', 'ended', NULL, NULL, NULL, 'flaky: ItemsFailed: 1 of 2 items failed, first item 0 > flaky: ConnectionError: not yet', NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('trgcpm3mzbms', 32, 'run_tasks', 'trgcpm3mzbms', 'trgcpm3mzbmr', 'trgcpm3mzbmr', 'stops', 'default', NULL, 'trgcpm3mzbmr', NULL, 1893456001000000, 'FAILED', '', 1893456001000000, 1893456001000000, '', NULL, NULL, NULL, NULL, 'ItemsFailed: 1 of 2 items failed, first item 0 > flaky: ConnectionError: not yet', NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('trgcpm3mzbmt', 46, 'task_run', 'trgcpm3mzbmt', 'trgcpm3mzbmt', 'trgcpm3mzbmt', 'invalid', 'default', NULL, NULL, 'root', 1893456001000000, 'INVALIDATED', 'POLLING', 1893456001000000, 1893456001000000, 'plan:f04e78f0f80638867721b168', NULL, NULL, NULL, NULL, 'polling: DefinitionError: task ''invalid'', Polling > Step ''double'': only Child nodes may stand inside Polling; put this in a task of its own', NULL, 0, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('trgcpm3mzbmv', 49, 'polling_loop', 'trgcpm3mzbmv', 'trgcpm3mzbmt', 'trgcpm3mzbmt', 'invalid', 'default', NULL, 'trgcpm3mzbmt', 'polling', 1893456001000000, 'INVALIDATED', '', 1893456001000000, 1893456001000000, '', NULL, NULL, NULL, NULL, 'DefinitionError: task ''invalid'', Polling > Step ''double'': only Child nodes may stand inside Polling; put this in a task of its own', NULL, 1, 0, 0, 0, 0);
INSERT INTO lifecycles VALUES ('vh6mwz8aygrv', 57, 'task_run', 'vh6mwz8aygrv', 'vh6mwz8aygrv', 'vh6mwz8aygrv', 'crashing', 'default', NULL, NULL, 'root', 1893456001000000, 'BLOCKED', 'RUNNING', 1893456001000000, NULL, 'plan:20d665829aa690ac676a79ac', 'open', NULL, NULL, NULL, NULL, NULL, 0, 0, 1, 0, 0);
CREATE INDEX lifecycles_by_status ON lifecycles (listing, status, listed_at, seq)
            WHERE listing IS NOT NULL;
CREATE INDEX lifecycles_by_task ON lifecycles (listing, task, status, listed_at, seq)
            WHERE listing IS NOT NULL;
CREATE INDEX lifecycles_by_run ON lifecycles (run_id, kind) WHERE run_id != id;
CREATE INDEX lifecycles_by_unit ON lifecycles (unit) WHERE unit != id;
CREATE INDEX lifecycles_by_key ON lifecycles (task, key, seq) WHERE key IS NOT NULL;
CREATE INDEX lifecycles_by_fingerprint ON lifecycles (task, fingerprint, seq)
            WHERE fingerprint IS NOT NULL;
CREATE INDEX lifecycles_by_restart ON lifecycles (restart_of)
            WHERE restart_of IS NOT NULL;
CREATE TABLE counts (
            id TEXT PRIMARY KEY, executed INT, succeeded INT, failed INT, aborted INT, total INT,
            missed INT
        ) WITHOUT ROWID;
INSERT INTO counts VALUES ('9aherbk2e42j', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('9aherbk2e42r', 0, 0, 0, 0, 1, 0);
INSERT INTO counts VALUES ('9aherbk2e42t', 0, 0, 0, 0, 1, 0);
INSERT INTO counts VALUES ('9aherbk2e42v', 4, 2, 0, 0, 0, 0);
INSERT INTO counts VALUES ('9aherbk2e42w', 4, 2, 0, 0, 5, 0);
INSERT INTO counts VALUES ('9aherbk2e42x', 1, 1, 0, 0, 0, 0);
INSERT INTO counts VALUES ('9aherbk2e42y', 1, 1, 0, 0, 3, 0);
INSERT INTO counts VALUES ('9aherbk2e432', 1, 1, 0, 0, 0, 0);
INSERT INTO counts VALUES ('9aherbk2e433', 1, 1, 0, 0, 1, 0);
INSERT INTO counts VALUES ('9aherbk2e433.1', 1, 1, 0, 0, 0, 0);
INSERT INTO counts VALUES ('9aherbk2e437', 2, 1, 0, 0, 0, 0);
INSERT INTO counts VALUES ('9aherbk2e438', 2, 1, 0, 0, 1, 0);
INSERT INTO counts VALUES ('9aherbk2e438.1', 2, 1, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:between_passes', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:between_rounds', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:branches', 1, 1, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:by_cron', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:counter', 2, 2, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:crashing', 2, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:early_signal', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:faulty', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:in_backoff', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:in_batch', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:in_child', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:in_parallel', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:in_pass', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:in_round', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:in_step', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:invalid', 1, 0, 1, 0, 0, 0);
INSERT INTO counts VALUES ('task:joined', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:leaf', 1, 1, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:missing_code', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:napper', 2, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:parent', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:paused', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:queued', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:rate_limited', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('task:restarted', 2, 0, 0, 1, 0, 0);
INSERT INTO counts VALUES ('task:stops', 1, 0, 1, 0, 0, 0);
INSERT INTO counts VALUES ('task:values', 1, 0, 0, 0, 0, 0);
INSERT INTO counts VALUES ('trgcpm3mzbmr', 1, 0, 1, 0, 0, 0);
INSERT INTO counts VALUES ('trgcpm3mzbms', 1, 0, 1, 0, 2, 0);
CREATE TABLE tallies (
            actor TEXT, seq INT, executed INT, succeeded INT, failed INT, aborted INT,
            PRIMARY KEY (actor, seq)
        ) WITHOUT ROWID;
CREATE TABLE waits (
            actor TEXT, path TEXT, run_id TEXT, seq INT, name TEXT, kind TEXT, wait TEXT,
            detail TEXT, due INT, child TEXT, attempts INT, started_at INT, attempt_at INT,
            choice INT, PRIMARY KEY (actor, path)
        ) WITHOUT ROWID;
INSERT INTO waits VALUES ('1e33ze0yzcgq', '0.1', '1e33ze0yzcgq', 80, 'retired', 'step', 'code', 'function ''retired'' of task ''missing_code''', NULL, '', 0, 0, 0, -1);
INSERT INTO waits VALUES ('1e33ze0yzcgr', '0.0', '1e33ze0yzcgr', 78, 'sleep', 'sleep', 'timer', '', 1893456002000000, '', 0, 1893456001000000, 0, -1);
INSERT INTO waits VALUES ('1e33ze0yzcgr', '~', '1e33ze0yzcgr', 85, '', '', 'fault', 'DamagedEvent: the event with seq 77 cannot be decoded: JSON is malformed: invalid character (byte 0)', NULL, '', 0, 0, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42f', '0.0', '9aherbk2e42f', 90, 'go', 'wait_for', 'signal', '', NULL, '', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42g', '0.0', '9aherbk2e42g', 95, 'slow', 'step', 'step', '', 1893488402000000, '', 1, 1893456002000000, 1893456002000000, -1);
INSERT INTO waits VALUES ('9aherbk2e42h', '0.0', '9aherbk2e42h', 100, 'flaky', 'step', 'retry', '', 1893459602000000, '', 1, 1893456002000000, 1893456002000000, -1);
INSERT INTO waits VALUES ('9aherbk2e42j', '0.0', '9aherbk2e42j', 109, 'napper', 'child', 'actor', '', NULL, '9aherbk2e42k', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42k', '0.0', '9aherbk2e42k', 111, 'sleep', 'sleep', 'timer', '', 1893459602000000, '', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42m', '0.0', '9aherbk2e42m', 116, 'napper', 'child', 'actor', '', NULL, '9aherbk2e42k', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42n', '0.1', '9aherbk2e42n', 125, 'sleep', 'sleep', 'timer', '', 1893463202000000, '', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42p', '', '9aherbk2e42p', 122, '', 'task_run', 'timer', '', 1893459602000000, '', 0, 0, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42q', '0.0', '9aherbk2e42q', 130, 'subtask', 'subtask', 'actor', '', NULL, '9aherbk2e42r', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42r', '', '9aherbk2e42q', 147, '', 'subtask_loop', 'timer', '', 1893459602000000, '', 0, 0, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42s', '0.0', '9aherbk2e42s', 140, 'subtask', 'subtask', 'actor', '', NULL, '9aherbk2e42t', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42t', '', '9aherbk2e42s', 142, '', 'subtask_loop', 'timer', '', 1893488402000000, '', 0, 0, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42t', '1.1', '9aherbk2e42s', 149, 'slow', 'step', 'step', '', NULL, '', 1, 1893456002000000, 1893456002000000, -1);
INSERT INTO waits VALUES ('9aherbk2e42v', '0.0', '9aherbk2e42v', 154, 'item', 'run_tasks', 'actor', '', NULL, '9aherbk2e42w', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42w', '2.0', '9aherbk2e42v', 170, 'item', 'component', 'nodes', '', NULL, '', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42w', '2.0.0.0', '9aherbk2e42v', 171, 'sleep', 'sleep', 'timer', '', 1893459602000000, '', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42w', '3.0', '9aherbk2e42v', 270, 'item', 'component', 'nodes', '', NULL, '', 0, 1893456003000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42w', '3.0.0.0', '9aherbk2e42v', 271, 'sleep', 'sleep', 'timer', '', 1893459603000000, '', 0, 1893456003000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42x', '0.0', '9aherbk2e42x', 174, 'double', 'run_tasks', 'actor', '', NULL, '9aherbk2e42y', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42y', '', '9aherbk2e42x', 178, '', 'run_tasks', 'timer', '', 1893459602000000, '', 0, 0, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42z', '0.0', '9aherbk2e42z', 185, 'parallel', 'parallel', 'nodes', '', NULL, '', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42z', '0.0.1.0', '9aherbk2e42z', 187, 'sleep', 'sleep', 'timer', '', 1893459602000000, '', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e42z', '0.0.2.0', '9aherbk2e42z', 188, 'go', 'wait_for', 'signal', '', 1893488402000000, '', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e430', '0.1', '9aherbk2e430', 253, 'sleep', 'sleep', 'timer', '', 1893459602000000, '', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e431', '0.1', '9aherbk2e431', 273, 'double', 'step', 'pause', '', NULL, '', 0, 0, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e432', '0.0', '9aherbk2e432', 206, 'polling', 'polling', 'actor', '', NULL, '9aherbk2e433', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e433', '', '9aherbk2e432', 219, '', 'polling_loop', 'timer', '', 1893459602000000, '', 0, 0, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e435', '0.0', '9aherbk2e435', 224, 'polling', 'polling', 'actor', '', NULL, '9aherbk2e436', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e436', '', '9aherbk2e435', 226, '', 'polling_loop', 'timer', '', 1893463200000000, '', 0, 0, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e437', '0.0', '9aherbk2e437', 231, 'polling', 'polling', 'actor', '', NULL, '9aherbk2e438', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e438', '1.1', '9aherbk2e437', 244, 'napper', 'child', 'actor', '', NULL, '9aherbk2e43a', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e43a', '0.0', '9aherbk2e43a', 246, 'sleep', 'sleep', 'timer', '', 1893459602000000, '', 0, 1893456002000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e43b', '', '9aherbk2e43b', 256, '', 'task_run', 'timer', '', 1893459602000000, '', 0, 0, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e43d', '0.1', '9aherbk2e43d', 283, 'sleep', 'sleep', 'timer', '', 1893459612000000, '', 0, 1893456012000000, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e43e', '', '9aherbk2e43e', 286, '', '', 'actor', '', NULL, '9aherbk2e437', 0, 0, 0, -1);
INSERT INTO waits VALUES ('9aherbk2e43f', '0.0', '9aherbk2e43f', 292, 'slow', 'step', 'step', '', NULL, '', 1, 1893456012000000, 1893456012000000, -1);
INSERT INTO waits VALUES ('9aherbk2e43g', '0.0', '9aherbk2e43g', 295, 'double', 'step', 'worker', 'thread', NULL, '', 0, 0, 0, -1);
INSERT INTO waits VALUES ('vh6mwz8aygrv', '0.0', 'vh6mwz8aygrv', 59, 'slow', 'step', 'crash', '', NULL, '', 4, 1893456001000000, 1893456001000000, -1);
CREATE INDEX waits_in_line ON waits (wait, detail, seq);
CREATE INDEX waits_by_due ON waits (due, seq) WHERE due IS NOT NULL;
CREATE INDEX waits_that_block ON waits (run_id)
            WHERE wait = 'code' OR wait = 'crash' OR wait = 'fault';
CREATE TABLE ended_nodes (
            actor TEXT, part INT, seq INT, path TEXT, name TEXT, kind TEXT, status TEXT,
            attempts INT, started_at INT, ended_at INT, error TEXT, traceback TEXT, child TEXT,
            choice INT, kept INT, PRIMARY KEY (actor, part, seq)
        ) WITHOUT ROWID;
INSERT INTO ended_nodes VALUES ('1e33ze0yzcgq', 0, 73, '0.0', 'sleep', 'sleep', 'SUCCEEDED', 0, 1893456001000000, 1893456002000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e42n', 0, 123, '0.0', 'leaf', 'child', 'SUCCEEDED', 0, 1893456002000000, 1893456002000000, '', '', '9aherbk2e42p', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e42r', 1, 133, '1.0', 'count', 'step', 'SUCCEEDED', 1, 1893456002000000, 1893456002000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e42r', 1, 137, '1.1', 'is_third', 'if', 'SUCCEEDED', 1, 1893456002000000, 1893456002000000, '', '', '', 0, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e42t', 1, 143, '1.0', 'count', 'step', 'SUCCEEDED', 1, 1893456002000000, 1893456002000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e42w', 0, 157, '0.0', 'item', 'component', 'SUCCEEDED', 0, 1893456002000000, 1893456002000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e42w', 0, 158, '0.0.0.0', 'sleep', 'sleep', 'SUCCEEDED', 0, 1893456002000000, 1893456002000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e42w', 0, 163, '0.0.0.1', 'double', 'step', 'SUCCEEDED', 1, 1893456002000000, 1893456002000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e42w', 1, 160, '1.0', 'item', 'component', 'SUCCEEDED', 0, 1893456002000000, 1893456003000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e42w', 1, 161, '1.0.0.0', 'sleep', 'sleep', 'SUCCEEDED', 0, 1893456002000000, 1893456003000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e42w', 1, 265, '1.0.0.1', 'double', 'step', 'SUCCEEDED', 1, 1893456003000000, 1893456003000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e42y', 0, 177, '0.0', 'double', 'step', 'SUCCEEDED', 1, 1893456002000000, 1893456002000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e42z', 0, 186, '0.0.0.0', 'double', 'step', 'SUCCEEDED', 1, 1893456002000000, 1893456002000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e430', 0, 194, '0.0', 'first', 'wait_for', 'SUCCEEDED', 0, 1893456002000000, 1893456002000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e431', 0, 199, '0.0', 'sleep', 'sleep', 'SUCCEEDED', 0, 1893456002000000, 1893456003000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e433', 1, 211, '1.0', 'counter', 'child', 'SUCCEEDED', 0, 1893456002000000, 1893456002000000, '', '', '9aherbk2e434', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e434', 0, 213, '0.0', 'count', 'step', 'SUCCEEDED', 1, 1893456002000000, 1893456002000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e438', 1, 236, '1.0', 'counter', 'child', 'SUCCEEDED', 0, 1893456002000000, 1893456002000000, '', '', '9aherbk2e439', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e439', 0, 238, '0.0', 'count', 'step', 'SUCCEEDED', 1, 1893456002000000, 1893456002000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e43c', 0, 261, '0.0', 'double', 'step', 'SUCCEEDED', 1, 1893456002000000, 1893456002000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e43c', 0, 263, '0.1', 'sleep', 'sleep', 'ABORTED', 0, 1893456002000000, 1893456012000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e43c', 0, 276, '0.2', 'count', 'step', 'SKIPPED', 0, 0, 0, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('9aherbk2e43d', 0, 281, '0.0', 'double', 'step', 'SUCCEEDED', 0, 1893456012000000, 1893456012000000, '', '', '', -1, 1);
INSERT INTO ended_nodes VALUES ('trgcpm3mzbmq', 0, 14, '0.0', 'yes', 'if', 'SUCCEEDED', 0, 1893456001000000, 1893456001000000, '', '', '', 1, 0);
INSERT INTO ended_nodes VALUES ('trgcpm3mzbmq', 0, 16, '0.0.0.0', 'double', 'step', 'SUCCEEDED', 1, 1893456001000000, 1893456001000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('trgcpm3mzbmq', 0, 17, '0.0.1.0', 'count', 'step', 'SKIPPED', 0, 0, 0, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('trgcpm3mzbmq', 0, 20, '0.1', 'count', 'if', 'SUCCEEDED', 1, 1893456001000000, 1893456001000000, '', '', '', 1, 0);
INSERT INTO ended_nodes VALUES ('trgcpm3mzbmq', 0, 22, '0.1.0.0', 'double', 'step', 'SUCCEEDED', 1, 1893456001000000, 1893456001000000, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('trgcpm3mzbmr', 0, 31, '0.0', 'flaky', 'run_tasks', 'FAILED', 0, 1893456001000000, 1893456001000000, 'ItemsFailed: 1 of 2 items failed, first item 0 > flaky: ConnectionError: not yet', '', 'trgcpm3mzbms', -1, 0);
INSERT INTO ended_nodes VALUES ('trgcpm3mzbmr', 0, 41, '0.1', 'double', 'step', 'SKIPPED', 0, 0, 0, '', '', '', -1, 0);
INSERT INTO ended_nodes VALUES ('trgcpm3mzbms', 0, 34, '0.0', 'flaky', 'step', 'FAILED', 1, 1893456001000000, 1893456001000000, 'ConnectionError: not yet', 'Traceback (most recent call last):
  File "calls.py", line 70, in perform
    result = ready()
             ^^^^^^^
  File "version_1.py", line 69, in flaky
    raise ConnectionError("not yet")
ConnectionError: not yet
', '', -1, 0);
INSERT INTO ended_nodes VALUES ('trgcpm3mzbmt', 0, 48, '0.0', 'polling', 'polling', 'INVALIDATED', 0, 1893456001000000, 1893456001000000, 'DefinitionError: task ''invalid'', Polling > Step ''double'': only Child nodes may stand inside Polling; put this in a task of its own', '', 'trgcpm3mzbmv', -1, 0);
CREATE TABLE cut_attempts (
            actor TEXT, part INT, seq INT, path TEXT, name TEXT, attempt INT, outcome TEXT,
            started_at INT, ended_at INT, error TEXT, traceback TEXT, PRIMARY KEY (actor, part, seq)
        ) WITHOUT ROWID;
INSERT INTO cut_attempts VALUES ('9aherbk2e42h', 0, 105, '0.0', 'flaky', 1, 'failed', 1893456002000000, 1893456002000000, 'ConnectionError: not yet', 'Traceback (most recent call last):
  File "calls.py", line 70, in perform
    result = ready()
             ^^^^^^^
  File "version_1.py", line 69, in flaky
    raise ConnectionError("not yet")
ConnectionError: not yet
');
INSERT INTO cut_attempts VALUES ('vh6mwz8aygrv', 0, 60, '0.0', 'slow', 1, 'interrupted', 1893456001000000, 1893456001000000, 'the runtime ended while it ran', '');
INSERT INTO cut_attempts VALUES ('vh6mwz8aygrv', 0, 63, '0.0', 'slow', 2, 'interrupted', 1893456001000000, 1893456001000000, 'the runtime ended while it ran', '');
INSERT INTO cut_attempts VALUES ('vh6mwz8aygrv', 0, 65, '0.0', 'slow', 3, 'interrupted', 1893456001000000, 1893456001000000, 'the runtime ended while it ran', '');
INSERT INTO cut_attempts VALUES ('vh6mwz8aygrv', 0, 67, '0.0', 'slow', 4, 'interrupted', 1893456001000000, 1893456001000000, 'the runtime ended while it ran', '');
CREATE TABLE queued_items (actor TEXT, lot INT, items TEXT, PRIMARY KEY (actor, lot));
INSERT INTO queued_items VALUES ('trgcpm3mzbms', 0, '["1","2"]');
INSERT INTO queued_items VALUES ('9aherbk2e42w', 0, '["0","1","3600","3600","0"]');
INSERT INTO queued_items VALUES ('9aherbk2e42y', 0, '["1","2","3"]');
CREATE TABLE ended_items (
            actor TEXT, number INT, status TEXT, value TEXT, error TEXT, PRIMARY KEY (actor, number)
        ) WITHOUT ROWID;
INSERT INTO ended_items VALUES ('9aherbk2e42w', 0, 'SUCCEEDED', '8', '');
INSERT INTO ended_items VALUES ('9aherbk2e42w', 1, 'SUCCEEDED', '8', '');
INSERT INTO ended_items VALUES ('9aherbk2e42y', 0, 'SUCCEEDED', '2', '');
INSERT INTO ended_items VALUES ('trgcpm3mzbms', 0, 'FAILED', 'null', 'flaky: ConnectionError: not yet');
CREATE INDEX failed_items ON ended_items (actor, number) WHERE status = 'FAILED';
CREATE VIEW items AS SELECT
            q.actor || '.' || q.number AS id, q.actor AS batch_id, q.number AS "index", q.item,
            coalesce(e.status, CASE
                WHEN q.number < c.executed THEN iif(l.ended_at IS NULL, 'RUNNING', 'ABORTED')
                ELSE iif(l.ended_at IS NULL, 'SCHEDULED', 'SKIPPED')
            END) AS status,
            coalesce(e.value, 'null') AS value, nullif(e.error, '') AS error, q.lot,
            CAST(q.number AS TEXT) AS cursor
        FROM (
            SELECT actor, lot, lot * 32 + key AS number, value AS item
            FROM queued_items, json_each(items)
        ) q
            LEFT JOIN ended_items e ON e.actor = q.actor AND e.number = q.number
            LEFT JOIN counts c ON c.id = q.actor
            LEFT JOIN lifecycles l ON l.id = q.actor;
CREATE VIEW execution_history AS SELECT
    l.id, iif(l.kind = 'task_run', 'run', l.kind) AS kind, l.task, l.release, l.status, l.parent_id,
    l.principal, strftime('%Y-%m-%dT%H:%M:%S', l.started_at / 1000000, 'unixepoch') || printf('.%06dZ', l.started_at % 1000000) AS started_at, strftime('%Y-%m-%dT%H:%M:%S', l.ended_at / 1000000, 'unixepoch') || printf('.%06dZ', l.ended_at % 1000000) AS ended_at,
    CASE
    WHEN l.ended_at IS NOT NULL THEN NULL
    WHEN l.status = 'BLOCKED' THEN (
        SELECT CASE w.wait
    WHEN 'step' THEN w.kind || ' ''' || w.name || '''' || ' is running'
    WHEN 'nodes' THEN 'the nodes inside it'
    WHEN 'actor' THEN
        iif(w.path = '', 'the polling run that it replaces', w.kind || ' ''' || w.name || '''') || ' (' || w.child || ')'
    WHEN 'timer' THEN 'a timer: ' || CASE w.kind
        WHEN 'task_run' THEN 'it starts'
        WHEN 'polling_loop' THEN 'the next round is'
        WHEN 'subtask_loop' THEN 'the loop goes on'
        WHEN 'run_tasks' THEN 'the next item starts'
        ELSE w.kind || ' ''' || w.name || '''' || ' ends' END || ' at ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000)
    WHEN 'signal' THEN 'the signal ''' || w.name || '''' || coalesce(', until ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000), '')
    WHEN 'retry' THEN 'a timer: ' || w.kind || ' ''' || w.name || '''' || ' is tried again at ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000)
    WHEN 'rate' THEN 'a timer: the rate limit holds ' || w.kind || ' ''' || w.name || '''' || coalesce(
        ' until ' || (SELECT strftime('%Y-%m-%dT%H:%M:%S', due / 1000000, 'unixepoch') || printf('.%06dZ', due % 1000000) FROM waits WHERE actor = w.actor AND path = ''), '')
    WHEN 'worker' THEN iif(w.detail = 'alone',
        'all workers to be free: ' || w.kind || ' ''' || w.name || '''' || ' was running at several crashes, and runs alone',
        'a free worker for ' || w.kind || ' ''' || w.name || '''')
    WHEN 'attempt' THEN 'the abandoned attempt of ' || w.kind || ' ''' || w.name || '''' || ', which is still running'
    WHEN 'pause' THEN 'resume: ' || w.kind || ' ''' || w.name || '''' || ' is paused'
    WHEN 'code' THEN 'missing code: ' || w.detail
    WHEN 'crash' THEN 'resume: the process keeps dying while ' || w.kind || ' ''' || w.name || '''' || ' runs'
    WHEN 'fault' THEN 'repair, then resume: ' || w.detail
END FROM waits w INDEXED BY waits_that_block
        WHERE w.run_id = l.id AND (wait = 'code' OR wait = 'crash' OR wait = 'fault') LIMIT 1
    )
    ELSE (
        WITH RECURSIVE chain (depth, words, child) AS (
            SELECT 0, NULL, l.actor
            UNION ALL
            SELECT depth + 1, coalesce(words || ' > ', '') || CASE w.wait
    WHEN 'step' THEN w.kind || ' ''' || w.name || '''' || ' is running'
    WHEN 'nodes' THEN 'the nodes inside it'
    WHEN 'actor' THEN
        iif(w.path = '', 'the polling run that it replaces', w.kind || ' ''' || w.name || '''') || ' (' || w.child || ')'
    WHEN 'timer' THEN 'a timer: ' || CASE w.kind
        WHEN 'task_run' THEN 'it starts'
        WHEN 'polling_loop' THEN 'the next round is'
        WHEN 'subtask_loop' THEN 'the loop goes on'
        WHEN 'run_tasks' THEN 'the next item starts'
        ELSE w.kind || ' ''' || w.name || '''' || ' ends' END || ' at ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000)
    WHEN 'signal' THEN 'the signal ''' || w.name || '''' || coalesce(', until ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000), '')
    WHEN 'retry' THEN 'a timer: ' || w.kind || ' ''' || w.name || '''' || ' is tried again at ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000)
    WHEN 'rate' THEN 'a timer: the rate limit holds ' || w.kind || ' ''' || w.name || '''' || coalesce(
        ' until ' || (SELECT strftime('%Y-%m-%dT%H:%M:%S', due / 1000000, 'unixepoch') || printf('.%06dZ', due % 1000000) FROM waits WHERE actor = w.actor AND path = ''), '')
    WHEN 'worker' THEN iif(w.detail = 'alone',
        'all workers to be free: ' || w.kind || ' ''' || w.name || '''' || ' was running at several crashes, and runs alone',
        'a free worker for ' || w.kind || ' ''' || w.name || '''')
    WHEN 'attempt' THEN 'the abandoned attempt of ' || w.kind || ' ''' || w.name || '''' || ', which is still running'
    WHEN 'pause' THEN 'resume: ' || w.kind || ' ''' || w.name || '''' || ' is paused'
    WHEN 'code' THEN 'missing code: ' || w.detail
    WHEN 'crash' THEN 'resume: the process keeps dying while ' || w.kind || ' ''' || w.name || '''' || ' runs'
    WHEN 'fault' THEN 'repair, then resume: ' || w.detail
END, w.child
            FROM chain CROSS JOIN waits w ON w.actor = chain.child AND w.path = (
                SELECT path FROM waits WHERE actor = chain.child AND wait != 'nodes'
                ORDER BY path DESC LIMIT 1
            )
            WHERE depth < 20
        )
        SELECT words FROM chain ORDER BY depth DESC LIMIT 1
    )
END AS waiting_on, l.error, l.run_id, l.key, l.restart_of,
    (SELECT id FROM lifecycles WHERE restart_of = l.id) AS restarted_as,
    coalesce(c.executed, 0) AS executed, coalesce(c.succeeded, 0) AS succeeded,
    coalesce(c.failed, 0) AS failed, coalesce(c.aborted, 0) AS aborted,
    coalesce(c.total, 0) AS total, l.listed_at || '.' || l.seq AS cursor
FROM lifecycles l LEFT JOIN counts c ON c.id = l.id WHERE listing IN ('root', 'child');
CREATE VIEW execution_summary AS SELECT
        l.id, iif(l.kind = 'task_run', 'run', 'polling') AS kind, l.run_id, l.task, l.status,
        coalesce(c.executed, 0) AS executed, coalesce(c.succeeded, 0) AS succeeded,
        coalesce(c.failed, 0) AS failed, coalesce(c.aborted, 0) AS aborted,
        strftime('%Y-%m-%dT%H:%M:%S', l.started_at / 1000000, 'unixepoch') || printf('.%06dZ', l.started_at % 1000000) AS started_at, strftime('%Y-%m-%dT%H:%M:%S', l.ended_at / 1000000, 'unixepoch') || printf('.%06dZ', l.ended_at % 1000000) AS ended_at,
        iif(l.ended_at IS NULL, NULL, l.error) AS reason, l.listed_at || '.' || l.seq AS cursor
    FROM lifecycles l LEFT JOIN counts c ON c.id = l.id WHERE listing IN ('root', 'polling');
CREATE VIEW polling_history AS SELECT
        l.id, l.run_id, l.task, l.status, coalesce(c.total, 0) AS rounds,
        coalesce(c.missed, 0) AS missed, strftime('%Y-%m-%dT%H:%M:%S', l.started_at / 1000000, 'unixepoch') || printf('.%06dZ', l.started_at % 1000000) AS started_at,
        strftime('%Y-%m-%dT%H:%M:%S', l.ended_at / 1000000, 'unixepoch') || printf('.%06dZ', l.ended_at % 1000000) AS ended_at, strftime('%Y-%m-%dT%H:%M:%S', l.next_round_at / 1000000, 'unixepoch') || printf('.%06dZ', l.next_round_at % 1000000) AS next_round_at,
        iif(l.ended_at IS NULL, NULL, l.error) AS reason,
        CASE
            WHEN l.ended_at IS NOT NULL THEN NULL
            WHEN run.pauses THEN 'paused'
            ELSE 'the last round failed: ' || l.error
        END AS trouble,
        l.ended_at IS NULL AND run.stopping AS stopping,
        l.listed_at || '.' || l.seq AS cursor
    FROM lifecycles l LEFT JOIN lifecycles run ON run.id = l.run_id
        LEFT JOIN counts c ON c.id = l.id
    WHERE l.listing IN ('polling');
CREATE VIEW steps AS
    SELECT
        n.name, n.kind, n.status, n.attempts, strftime('%Y-%m-%dT%H:%M:%S', nullif(n.started_at, 0) / 1000000, 'unixepoch') || printf('.%06dZ', nullif(n.started_at, 0) % 1000000) AS started_at,
        strftime('%Y-%m-%dT%H:%M:%S', nullif(n.ended_at, 0) / 1000000, 'unixepoch') || printf('.%06dZ', nullif(n.ended_at, 0) % 1000000) AS ended_at, nullif(n.error, '') AS error,
        nullif(n.traceback, '') AS traceback, n.kept, NULL AS waiting_on, 
        nullif(n.child, '') AS actor_id,
        iif(n.kind = 'subtask',
            coalesce((SELECT total FROM counts WHERE id = n.child), 0), NULL) AS passes,
        iif(n.kind = 'subtask', (SELECT exit FROM lifecycles WHERE id = n.child), NULL)
            AS exit,
        nullif(n.choice, -1) AS choice, n.actor AS owner_id, n.part AS part, n.path,
        n.seq, n.part || '.' || n.seq AS cursor
    FROM ended_nodes n
    UNION ALL
    SELECT
        w.name, w.kind,
        CAST(CASE
            WHEN w.wait IN ('code', 'crash') THEN 'BLOCKED'
            WHEN w.wait = 'pause' THEN 'PAUSED'
            WHEN w.wait IN ('worker', 'retry', 'rate', 'attempt') THEN 'SCHEDULED'
            WHEN w.kind = 'polling' THEN 'POLLING'
            ELSE 'RUNNING'
        END AS TEXT),
        w.attempts, strftime('%Y-%m-%dT%H:%M:%S', nullif(w.started_at, 0) / 1000000, 'unixepoch') || printf('.%06dZ', nullif(w.started_at, 0) % 1000000), NULL, NULL, NULL, CAST(0 AS INT), CASE w.wait
    WHEN 'step' THEN w.kind || ' ''' || w.name || '''' || ' is running'
    WHEN 'nodes' THEN 'the nodes inside it'
    WHEN 'actor' THEN
        iif(w.path = '', 'the polling run that it replaces', w.kind || ' ''' || w.name || '''') || ' (' || w.child || ')'
    WHEN 'timer' THEN 'a timer: ' || CASE w.kind
        WHEN 'task_run' THEN 'it starts'
        WHEN 'polling_loop' THEN 'the next round is'
        WHEN 'subtask_loop' THEN 'the loop goes on'
        WHEN 'run_tasks' THEN 'the next item starts'
        ELSE w.kind || ' ''' || w.name || '''' || ' ends' END || ' at ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000)
    WHEN 'signal' THEN 'the signal ''' || w.name || '''' || coalesce(', until ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000), '')
    WHEN 'retry' THEN 'a timer: ' || w.kind || ' ''' || w.name || '''' || ' is tried again at ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000)
    WHEN 'rate' THEN 'a timer: the rate limit holds ' || w.kind || ' ''' || w.name || '''' || coalesce(
        ' until ' || (SELECT strftime('%Y-%m-%dT%H:%M:%S', due / 1000000, 'unixepoch') || printf('.%06dZ', due % 1000000) FROM waits WHERE actor = w.actor AND path = ''), '')
    WHEN 'worker' THEN iif(w.detail = 'alone',
        'all workers to be free: ' || w.kind || ' ''' || w.name || '''' || ' was running at several crashes, and runs alone',
        'a free worker for ' || w.kind || ' ''' || w.name || '''')
    WHEN 'attempt' THEN 'the abandoned attempt of ' || w.kind || ' ''' || w.name || '''' || ', which is still running'
    WHEN 'pause' THEN 'resume: ' || w.kind || ' ''' || w.name || '''' || ' is paused'
    WHEN 'code' THEN 'missing code: ' || w.detail
    WHEN 'crash' THEN 'resume: the process keeps dying while ' || w.kind || ' ''' || w.name || '''' || ' runs'
    WHEN 'fault' THEN 'repair, then resume: ' || w.detail
END,
        
        nullif(w.child, '') AS actor_id,
        iif(w.kind = 'subtask',
            coalesce((SELECT total FROM counts WHERE id = w.child), 0), NULL) AS passes,
        iif(w.kind = 'subtask', (SELECT exit FROM lifecycles WHERE id = w.child), NULL)
            AS exit,
        nullif(w.choice, -1) AS choice, w.actor AS owner_id, CAST(w.path AS INT) AS part, w.path,
        w.seq, CAST(w.path AS INT) || '.' || w.seq AS cursor
    FROM waits w WHERE w.name != '';
CREATE VIEW attempts AS SELECT
        name, attempt, outcome, strftime('%Y-%m-%dT%H:%M:%S', started_at / 1000000, 'unixepoch') || printf('.%06dZ', started_at % 1000000) AS started_at, strftime('%Y-%m-%dT%H:%M:%S', ended_at / 1000000, 'unixepoch') || printf('.%06dZ', ended_at % 1000000) AS ended_at,
        error, nullif(traceback, '') AS traceback, actor AS owner_id, part, path, seq,
        part || '.' || seq AS cursor
    FROM cut_attempts;
CREATE VIEW totals AS SELECT
        t.task, coalesce(c.executed, 0) AS executed, coalesce(c.succeeded, 0) AS succeeded,
        coalesce(c.failed, 0) AS failed, coalesce(c.aborted, 0) AS aborted
    FROM tasks t LEFT JOIN counts c ON c.id = 'task:' || t.task;
COMMIT;
