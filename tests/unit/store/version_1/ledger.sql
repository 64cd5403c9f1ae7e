-- What version 1 of the schema held when its daemon was killed. The journal beside it is that daemon's.
BEGIN TRANSACTION;
CREATE TABLE daily_totals (
    day INTEGER, model TEXT, provider TEXT, route TEXT, persona TEXT, task TEXT,
    workspace TEXT, workspace_inferred INTEGER, user TEXT, key TEXT,
    requests INTEGER, failed INTEGER, estimated_requests INTEGER, unpriced_requests INTEGER,
    input INTEGER, fresh INTEGER, cached INTEGER, cache_write INTEGER, cache_write_long INTEGER,
    output INTEGER, reasoning INTEGER, estimated_tokens INTEGER, unpriced_tokens INTEGER, cost INTEGER,
    PRIMARY KEY (day, user, workspace, workspace_inferred, key, model, provider, route, persona, task))
    WITHOUT ROWID;
INSERT INTO "daily_totals" VALUES(20812,'up','relay','','unknown','edit','api',0,'ann','laptop',1,0,0,0,1000,1000,0,0,0,100,0,0,0,2000000);
CREATE TABLE days (day INTEGER PRIMARY KEY, first_seq INTEGER, last_seq INTEGER);
INSERT INTO "days" VALUES(20812,1,1);
CREATE TABLE earlier_attempts (
    seq INTEGER, number INTEGER,
    day INTEGER, model TEXT, provider TEXT, attempt_outcome TEXT, attempt_waited INTEGER, attempt_took INTEGER,
    input INTEGER, cached INTEGER, cache_write INTEGER, cache_write_long INTEGER,
    output INTEGER, reasoning INTEGER, estimated INTEGER,
    input_rate INTEGER, cached_rate INTEGER, cache_write_rate INTEGER, cache_write_long_rate INTEGER,
    output_rate INTEGER, cost INTEGER,
    PRIMARY KEY (seq, number)) WITHOUT ROWID;
INSERT INTO "earlier_attempts" VALUES(1,1,20812,'down','relay','HTTP 529 overloaded_error',9448,374081,0,0,0,0,0,0,0,1000000000,1000000000,1000000000,1000000000,10000000000,0);
CREATE TABLE grants (scope TEXT, amount INTEGER, day INTEGER);
INSERT INTO "grants" VALUES('workspace:api',5000000000,20812);
CREATE TABLE in_flight (id TEXT PRIMARY KEY, payload BLOB) WITHOUT ROWID;
INSERT INTO "in_flight" VALUES('req_82dfea9d0f9e47bba66e8874',X'011C7265715F38326466656139643066396534376262613636653838373490CCAE9684C79BFA18CCA201066C6170746F7003616E6E036170690007756E6B6E6F776E04656469740C623562333132353338336366066F70656E61690275700000000B696E74657272757074656400FD14000001CCA2010275700572656C61790B696E746572727570746564FD140001000000E8070001018094EBDC038094EBDC038094EBDC038094EBDC0380C8AFA02501E8B4E204');
CREATE TABLE issued_keys (
    name TEXT, user TEXT, workspace TEXT, models TEXT, scopes TEXT,
    digest BLOB, created INTEGER, revoked INTEGER);
INSERT INTO "issued_keys" VALUES('laptop','ann','api','up
down','inference',X'F61BC83A382D0BCB434F0841886D629161EE5B2CC33EDC27112291E3314C6EC2',1798183337619360529,NULL);
CREATE TABLE progress (journal_segment INTEGER, journal_offset INTEGER, rows_since INTEGER);
INSERT INTO "progress" VALUES(1,933,NULL);
CREATE TABLE requests (
    seq INTEGER PRIMARY KEY,
    attempts INTEGER, any_estimated INTEGER, any_unpriced INTEGER,
    id TEXT, arrived INTEGER, ended_day INTEGER,
    key TEXT, user TEXT, workspace TEXT, workspace_inferred INTEGER, persona TEXT, task TEXT, agent TEXT,
    dialect TEXT, asked_model TEXT, route TEXT, streamed INTEGER, status INTEGER, outcome TEXT, finish TEXT,
    waited INTEGER, first_output INTEGER, took INTEGER,
    -- The last attempt. A refused request has an empty one.
    day INTEGER, model TEXT, provider TEXT, attempt_outcome TEXT, attempt_waited INTEGER, attempt_took INTEGER,
    input INTEGER, cached INTEGER, cache_write INTEGER, cache_write_long INTEGER,
    output INTEGER, reasoning INTEGER, estimated INTEGER,
    input_rate INTEGER, cached_rate INTEGER, cache_write_rate INTEGER, cache_write_long_rate INTEGER,
    output_rate INTEGER, cost INTEGER);
INSERT INTO "requests" VALUES(1,2,0,0,'req_ae2e02b1a3f91791c163c8e1',1798183339143320997,20812,'laptop','ann','api',0,'unknown','edit','75b351c8795b','openai','down','',0,200,'ok','stop',11021,1055498,1070887,20812,'up','relay','ok',1573,150031,1000,0,0,0,100,0,0,1000000000,1000000000,1000000000,1000000000,10000000000,2000000);
CREATE UNIQUE INDEX live_key_names ON issued_keys (name) WHERE revoked IS NULL;
COMMIT;
PRAGMA user_version = 1;
