PRAGMA page_size = 2048;
PRAGMA application_id = 1819242349;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'taskloom','version_1','2027-01-04 17:02:18.025995+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'taskloom','version_2','2027-01-04 17:02:18.026420+00:00');
CREATE TABLE allowances (
            name TEXT, key TEXT, waiting INT, held INT, pending INT, attempt INT, given_up INT,
            "group" INT, PRIMARY KEY (name, key)
        ) WITHOUT ROWID;
INSERT INTO "allowances" VALUES('link','',2,1,0,1,0,0);
INSERT INTO "allowances" VALUES('one each','c7',1,1,0,0,0,1);
CREATE TABLE commands (
            actor TEXT PRIMARY KEY, at INT, run_id TEXT, words TEXT, sent_at INT, state TEXT,
            reason TEXT
        ) WITHOUT ROWID;
INSERT INTO "commands" VALUES('command:ct8djhgr5pkp',1893456258000000,'3364hha0v2pg','signal ''reply'' for ''bo'' = "no"',1799082138274651,'applied','');
CREATE TABLE counts (
            id TEXT PRIMARY KEY, executed INT, succeeded INT, failed INT, aborted INT, total INT,
            missed INT, last INT, kept INT, ahead INT
        ) WITHOUT ROWID;
INSERT INTO "counts" VALUES('3364hha0v2pb',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2pf',0,0,0,0,1,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2pg',3,1,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2ph',3,1,0,0,3,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2pj',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2pn',1,0,0,0,33,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2ps',2,1,0,1,0,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2pt',2,1,0,1,2,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2q1',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2q2',1,0,0,0,1,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2q2.1',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2q4',5,3,1,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2q5',5,3,1,0,6,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2q6',5,4,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2q7',5,4,0,0,5,0,0,0,0);
INSERT INTO "counts" VALUES('3364hha0v2q9',2,1,0,0,0,0,0,1,0);
INSERT INTO "counts" VALUES('3364hha0v2qa',2,1,0,0,2,0,0,1,0);
INSERT INTO "counts" VALUES('pv33c9km1amh',1,1,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('pv33c9km1amj',1,1,0,0,1,2,0,0,0);
INSERT INTO "counts" VALUES('pv33c9km1amj.1',1,1,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task retries:in_backoff',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task up to 0.01:counter',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task up to 0.01:declined',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task up to 0.01:leaf',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task up to 1:faulty',1,0,0,0,1000000,0,0,0,0);
INSERT INTO "counts" VALUES('task up to 1:restarted',1,0,0,0,1000000,0,0,0,0);
INSERT INTO "counts" VALUES('task up to 1:restarted_batch',1,0,0,0,1000000,0,0,0,0);
INSERT INTO "counts" VALUES('task up to 1:timed_out',1,0,0,0,1000000,0,0,0,0);
INSERT INTO "counts" VALUES('task up to 1:wide',1,0,0,0,1000000,0,0,0,0);
INSERT INTO "counts" VALUES('task up to 600:late',1,0,0,0,250000000,0,0,0,0);
INSERT INTO "counts" VALUES('task:behind_a_limit',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:by_customer',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:counter',1,1,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:declared',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:declined',1,0,1,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:faulty',1,1,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:half_done',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:half_paid',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:in_backoff',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:in_batch',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:in_child',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:in_graph',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:in_loop',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:in_race',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:in_step',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:joined',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:large',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:late',1,1,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:leaf',1,1,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:long_batch',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:napper',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:night',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:nightly',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:paused',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:restarted',2,0,0,1,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:restarted_batch',2,0,0,1,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:timed_out',1,1,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:undoing',1,0,0,0,0,0,0,0,0);
INSERT INTO "counts" VALUES('task:wide',2,1,0,0,0,0,0,0,0);
CREATE TABLE ended_items (
            actor TEXT, number INT, status TEXT, value TEXT, error TEXT, kept INT,
            PRIMARY KEY (actor, number)
        ) WITHOUT ROWID;
INSERT INTO "ended_items" VALUES('3364hha0v2ph',1,'SUCCEEDED','"no"','',0);
INSERT INTO "ended_items" VALUES('3364hha0v2pt',0,'SUCCEEDED','1','',0);
INSERT INTO "ended_items" VALUES('3364hha0v2pt',1,'ABORTED','null','',0);
INSERT INTO "ended_items" VALUES('3364hha0v2q5',0,'SUCCEEDED','null','',0);
INSERT INTO "ended_items" VALUES('3364hha0v2q5',1,'FAILED','null','sleep: BadValue: duration is ''never''; give seconds or a timedelta',0);
INSERT INTO "ended_items" VALUES('3364hha0v2q5',2,'SUCCEEDED','null','',0);
INSERT INTO "ended_items" VALUES('3364hha0v2q5',3,'SUCCEEDED','null','',0);
INSERT INTO "ended_items" VALUES('3364hha0v2q7',0,'SUCCEEDED','null','',0);
INSERT INTO "ended_items" VALUES('3364hha0v2q7',1,'SUCCEEDED','null','',0);
INSERT INTO "ended_items" VALUES('3364hha0v2q7',2,'SUCCEEDED','null','',0);
INSERT INTO "ended_items" VALUES('3364hha0v2q7',3,'SUCCEEDED','null','',0);
INSERT INTO "ended_items" VALUES('3364hha0v2qa',0,'SUCCEEDED','1','',1);
CREATE TABLE ended_nodes (
            actor TEXT, part INT, seq INT, path TEXT, name TEXT, attempts INT, started_at INT,
            ended_at INT, kind TEXT, status TEXT, error TEXT, traceback TEXT, child TEXT,
            choice INT, kept INT, PRIMARY KEY (actor, part, seq)
        ) WITHOUT ROWID;
INSERT INTO "ended_nodes" VALUES('3364hha0v2pf',1,171,'1.0','count',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pf',1,181,'1.1','is_third',1,1893456258000000,1893456258000000,'if','SUCCEEDED','','','',0,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2ph',1,179,'1.0','reply',0,1893456258000000,1893456258000000,'wait_for','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pj',0,188,'0.0','pages',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pk',0,194,'0.0.2.0','count',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pm',0,202,'0.0.0.0','go',0,1893456258000000,1893456258000000,'wait_for','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pp',0,207,'0.0','reserve',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pp',0,213,'0.1','charge',1,1893456258000000,1893456258000000,'step','FAILED','ConnectionError: the bank is down','Traceback (most recent call last):
  File "calls.py", line 84, in perform
    result = attempt.begin()
             ^^^^^^^^^^^^^^^
  File "calls.py", line 146, in begin
    return self._drained(self._ready())
                         ^^^^^^^^^^^^^
  File "version_2.py", line 119, in charge
    raise ConnectionError("the bank is down")
ConnectionError: the bank is down
','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pq',0,216,'0.0','sleep',0,1893456258000000,1893456259000000,'sleep','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pr',0,236,'0.0','double',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pr',0,238,'0.1','sleep',0,1893456258000000,1893456259000000,'sleep','ABORTED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pr',0,356,'0.2','count',0,0,0,'step','SKIPPED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2ps',0,241,'0.0','nap',0,1893456258000000,1893456259000000,'run_tasks','ABORTED','Aborted: it was aborted','','3364hha0v2pt',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pt',0,244,'0.0','nap',0,1893456258000000,1893456258000000,'component','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pt',0,245,'0.0.0.0','double',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pt',0,250,'0.0.0.1','sleep',0,1893456258000000,1893456258000000,'sleep','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pt',0,257,'0.0.0.2','count',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pt',1,247,'1.0','nap',0,1893456258000000,1893456259000000,'component','ABORTED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pt',1,248,'1.0.0.0','double',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pt',1,255,'1.0.0.1','sleep',0,1893456258000000,1893456259000000,'sleep','ABORTED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pt',1,367,'1.0.0.2','count',0,0,0,'step','SKIPPED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pv',0,253,'0.0','load',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2pv',0,259,'0.1','extend',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q5',0,291,'0.0','sleep',0,1893456258000000,1893456258000000,'sleep','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q5',1,295,'1.0','sleep',0,1893456258000000,1893456258000000,'sleep','FAILED','BadValue: duration is ''never''; give seconds or a timedelta','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q5',2,299,'2.0','sleep',0,1893456258000000,1893456258000000,'sleep','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q5',3,304,'3.0','sleep',0,1893456258000000,1893456258000000,'sleep','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q7',0,314,'0.0','pay',0,1893456258000000,1893456258000000,'component','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q7',0,315,'0.0.0.0','double',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q7',0,317,'0.0.0.1','sleep',0,1893456258000000,1893456258000000,'sleep','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q7',1,322,'1.0','pay',0,1893456258000000,1893456258000000,'component','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q7',1,323,'1.0.0.0','double',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q7',1,325,'1.0.0.1','sleep',0,1893456258000000,1893456258000000,'sleep','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q7',2,330,'2.0','pay',0,1893456258000000,1893456258000000,'component','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q7',2,331,'2.0.0.0','double',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q7',2,333,'2.0.0.1','sleep',0,1893456258000000,1893456258000000,'sleep','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q7',3,339,'3.0','pay',0,1893456258000000,1893456258000000,'component','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q7',3,340,'3.0.0.0','double',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q7',3,343,'3.0.0.1','sleep',0,1893456258000000,1893456258000000,'sleep','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q7',4,349,'4.0.0.0','double',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('3364hha0v2q8',0,361,'0.0','double',0,1893456259000000,1893456259000000,'step','SUCCEEDED','','','',-1,1);
INSERT INTO "ended_nodes" VALUES('3364hha0v2qa',1,384,'1.0.0.0','double',0,1893456259000000,1893456259000000,'step','SUCCEEDED','','','',-1,1);
INSERT INTO "ended_nodes" VALUES('9rkzfskqgeek',0,91,'0.0','sleep',0,1893456257000000,1893456258000000,'sleep','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('9rkzfskqgeek',0,95,'0.1','double',1,1893456258000000,1893456258000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('pv33c9km1ame',0,19,'0.0','part',0,1893456005000000,1893456006000000,'component','FAILED','TimeoutError: the component ran past its timeout','','',-1,0);
INSERT INTO "ended_nodes" VALUES('pv33c9km1ame',0,20,'0.0.0.0','upload',1,1893456005000000,1893456006000000,'step','ABORTED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('pv33c9km1ame',0,26,'0.1','part failed',0,1893456006000000,1893456006000000,'if','SUCCEEDED','','','',1,0);
INSERT INTO "ended_nodes" VALUES('pv33c9km1ame',0,28,'0.1.0.0','double',1,1893456006000000,1893456006000000,'step','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('pv33c9km1ame',0,29,'0.1.1.0','count',0,0,0,'step','SKIPPED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('pv33c9km1amf',0,39,'0.0','charge',1,1893456006000000,1893456006000000,'step','FAILED','ConnectionError: the bank is down','Traceback (most recent call last):
  File "calls.py", line 84, in perform
    result = attempt.begin()
             ^^^^^^^^^^^^^^^
  File "calls.py", line 146, in begin
    return self._drained(self._ready())
                         ^^^^^^^^^^^^^
  File "version_2.py", line 119, in charge
    raise ConnectionError("the bank is down")
ConnectionError: the bank is down
','',-1,0);
INSERT INTO "ended_nodes" VALUES('pv33c9km1amf',0,41,'0.1','double',0,0,0,'step','SKIPPED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('pv33c9km1amg',0,48,'0.0','parallel',0,1893456006000000,1893456007000000,'parallel','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('pv33c9km1amg',0,49,'0.0.0.0','sleep',0,1893456006000000,1893456007000000,'sleep','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('pv33c9km1amg',0,52,'0.0.1.0','sleep',0,1893456006000000,1893456007000000,'sleep','SUCCEEDED','','','',-1,0);
INSERT INTO "ended_nodes" VALUES('pv33c9km1amh',0,64,'0.0','polling',0,1893456007000000,1893456257000000,'polling','STOPPED','','','pv33c9km1amj',-1,0);
INSERT INTO "ended_nodes" VALUES('pv33c9km1amj',1,69,'1.0','counter',0,1893456007000000,1893456007000000,'child','SUCCEEDED','','','pv33c9km1amk',-1,0);
INSERT INTO "ended_nodes" VALUES('pv33c9km1amk',0,71,'0.0','count',1,1893456007000000,1893456007000000,'step','SUCCEEDED','','','',-1,0);
CREATE TABLE "events" (
   "seq" INTEGER PRIMARY KEY,
   "at" INTEGER NOT NULL,
   "actor" TEXT NOT NULL,
   "type" TEXT NOT NULL,
   "data" TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,1893456000000000,'plan:01f7b1eea1011ed6dec692b2','plan_stored','{"plan":{"task":"leaf","release":"default","nodes":[{"node":"step","name":"double","into":"double"}],"parameters":{"double":["number"]}}}');
INSERT INTO "events" VALUES(2,1893456000000000,'','task_registered','{"task":"leaf","plan":"plan:01f7b1eea1011ed6dec692b2"}');
INSERT INTO "events" VALUES(9,1893456010000000,'','log_pruned','{"counts":{"task up to 0.01:leaf":{"executed":1,"succeeded":0,"failed":0,"aborted":0,"total":0,"missed":0,"last":0,"kept":0,"ahead":0},"task:leaf":{"executed":1,"succeeded":1,"failed":0,"aborted":0,"total":0,"missed":0,"last":0,"kept":0,"ahead":0}}}');
INSERT INTO "events" VALUES(10,1893456005000000,'clock','clock_set','{"by":-5000000,"behind":5000000,"until":1893456010000000}');
INSERT INTO "events" VALUES(11,1893456005000000,'subscriber:retired','subscribed','{}');
INSERT INTO "events" VALUES(12,1893456005000000,'subscriber:retired','subscriber_dropped','{}');
INSERT INTO "events" VALUES(13,1893456005000000,'subscriber:alerts','subscribed','{}');
INSERT INTO "events" VALUES(14,1893456005000000,'plan:57ee894b0b0f4f42f4490f9d','plan_stored','{"plan":{"task":"timed_out","release":"default","nodes":[{"node":"component","name":"part","on_failure":"ignore","notes_classes":true,"branches":[[{"node":"step","name":"upload","into":"upload","limits":[{"name":"link"}]}]],"timeout":{"value":1.0}},{"node":"if","name":"part failed","on_failure":null,"branches":[[{"node":"step","name":"double","into":"double"}],[{"node":"step","name":"count","into":"count"}]],"source":{"var":"errors.part"},"raised":["builtins.TimeoutError"]}],"parameters":{"upload":[],"double":["number"],"count":["total"]},"bounds":{"link":{"at_once":2,"rate":[100,1000000]}}}}');
INSERT INTO "events" VALUES(15,1893456005000000,'','task_registered','{"task":"timed_out","plan":"plan:57ee894b0b0f4f42f4490f9d"}');
INSERT INTO "events" VALUES(16,1893456005000000,'','limit_registered','{"name":"link","bounds":{"at_once":2,"rate":[100,1000000]}}');
INSERT INTO "events" VALUES(17,1893456005000000,'pv33c9km1ame','run_created','{"task":"timed_out","plan":"plan:57ee894b0b0f4f42f4490f9d","release":"default","key":"ended"}');
INSERT INTO "events" VALUES(18,1893456005000000,'pv33c9km1ame','run_began','{}');
INSERT INTO "events" VALUES(19,1893456005000000,'pv33c9km1ame','node_started','{"path":"0.0","name":"part","kind":"component","due":1893456006000000}');
INSERT INTO "events" VALUES(20,1893456005000000,'pv33c9km1ame','step_started','{"path":"0.0.0.0","name":"upload","limits":[["link",""]]}');
INSERT INTO "events" VALUES(21,1893456006000000,'pv33c9km1ame','deadline_passed','{"path":"0.0"}');
INSERT INTO "events" VALUES(22,1893456006000000,'pv33c9km1ame','halted','{"cause":"timeout","path":"0.0"}');
INSERT INTO "events" VALUES(23,1893456006000000,'attempt:pv33c9km1ame.0.0.0.0','slots_kept','{"run_id":"pv33c9km1ame","limits":[["link",""]]}');
INSERT INTO "events" VALUES(24,1893456006000000,'pv33c9km1ame','node_ended','{"path":"0.0.0.0","status":"ABORTED"}');
INSERT INTO "events" VALUES(25,1893456006000000,'pv33c9km1ame','node_ended','{"path":"0.0","status":"FAILED","error":{"type":"TimeoutError","message":"the component ran past its timeout"}}');
INSERT INTO "events" VALUES(26,1893456006000000,'pv33c9km1ame','node_started','{"path":"0.1","name":"part failed","kind":"if"}');
INSERT INTO "events" VALUES(27,1893456006000000,'pv33c9km1ame','branch_chosen','{"path":"0.1","choice":true}');
INSERT INTO "events" VALUES(28,1893456006000000,'pv33c9km1ame','step_started','{"path":"0.1.0.0","name":"double"}');
INSERT INTO "events" VALUES(29,1893456006000000,'pv33c9km1ame','node_skipped','{"path":"0.1.1.0","name":"count"}');
INSERT INTO "events" VALUES(30,1893456006000000,'attempt:pv33c9km1ame.0.0.0.0','slots_freed','{}');
INSERT INTO "events" VALUES(31,1893456006000000,'pv33c9km1ame','node_ended','{"path":"0.1.0.0","value":2}');
INSERT INTO "events" VALUES(32,1893456006000000,'pv33c9km1ame','node_ended','{"path":"0.1"}');
INSERT INTO "events" VALUES(33,1893456006000000,'pv33c9km1ame','succeeded','{"status":"SUCCEEDED","value":2}');
INSERT INTO "events" VALUES(34,1893456006000000,'pv33c9km1ame','done','{}');
INSERT INTO "events" VALUES(35,1893456006000000,'plan:c99bd0c0a7cf2d1a16ba55e5','plan_stored','{"plan":{"task":"declined","release":"default","nodes":[{"node":"step","name":"charge","into":"charge"},{"node":"step","name":"double","into":"double"}],"parameters":{"charge":[],"double":["number"]}}}');
INSERT INTO "events" VALUES(36,1893456006000000,'','task_registered','{"task":"declined","plan":"plan:c99bd0c0a7cf2d1a16ba55e5"}');
INSERT INTO "events" VALUES(37,1893456006000000,'pv33c9km1amf','run_created','{"task":"declined","plan":"plan:c99bd0c0a7cf2d1a16ba55e5","release":"default","key":"ended"}');
INSERT INTO "events" VALUES(38,1893456006000000,'pv33c9km1amf','run_began','{}');
INSERT INTO "events" VALUES(39,1893456006000000,'pv33c9km1amf','step_started','{"path":"0.0","name":"charge"}');
INSERT INTO "events" VALUES(40,1893456006000000,'pv33c9km1amf','node_ended','{"path":"0.0","status":"FAILED","error":{"type":"ConnectionError","message":"the bank is down","traceback":"Traceback (most recent call last):\n  File \"calls.py\", line 84, in perform\n    result = attempt.begin()\n             ^^^^^^^^^^^^^^^\n  File \"calls.py\", line 146, in begin\n    return self._drained(self._ready())\n                         ^^^^^^^^^^^^^\n  File \"version_2.py\", line 119, in charge\n    raise ConnectionError(\"the bank is down\")\nConnectionError: the bank is down\n"}}');
INSERT INTO "events" VALUES(41,1893456006000000,'pv33c9km1amf','node_skipped','{"path":"0.1","name":"double"}');
INSERT INTO "events" VALUES(42,1893456006000000,'pv33c9km1amf','failed','{"status":"FAILED","error":{"type":"ConnectionError","message":"the bank is down","traceback":"Traceback (most recent call last):\n  File \"calls.py\", line 84, in perform\n    result = attempt.begin()\n             ^^^^^^^^^^^^^^^\n  File \"calls.py\", line 146, in begin\n    return self._drained(self._ready())\n                         ^^^^^^^^^^^^^\n  File \"version_2.py\", line 119, in charge\n    raise ConnectionError(\"the bank is down\")\nConnectionError: the bank is down\n","where":"charge"}}');
INSERT INTO "events" VALUES(43,1893456006000000,'pv33c9km1amf','done','{}');
INSERT INTO "events" VALUES(44,1893456006000000,'plan:c4063933a65c202bf89a425e','plan_stored','{"plan":{"task":"wide","release":"default","nodes":[{"node":"parallel","name":"parallel","branches":[[{"node":"sleep","name":"sleep","duration":{"value":1.0}}],[{"node":"sleep","name":"sleep","duration":{"value":1.0}}]],"timeout":{"value":3600.0}}]}}');
INSERT INTO "events" VALUES(45,1893456006000000,'','task_registered','{"task":"wide","plan":"plan:c4063933a65c202bf89a425e"}');
INSERT INTO "events" VALUES(46,1893456006000000,'pv33c9km1amg','run_created','{"task":"wide","plan":"plan:c4063933a65c202bf89a425e","release":"default","key":"ended"}');
INSERT INTO "events" VALUES(47,1893456006000000,'pv33c9km1amg','run_began','{}');
INSERT INTO "events" VALUES(48,1893456006000000,'pv33c9km1amg','node_started','{"path":"0.0","name":"parallel","kind":"parallel","due":1893459606000000}');
INSERT INTO "events" VALUES(49,1893456006000000,'pv33c9km1amg','node_started','{"path":"0.0.0.0","name":"sleep","kind":"sleep","due":1893456007000000,"wait":"timer"}');
INSERT INTO "events" VALUES(50,1893456006000000,'pv33c9km1amg','node_started','{"path":"0.0","kind":"parallel","due":1893456006000000,"wait":"turn"}');
INSERT INTO "events" VALUES(51,1893456006000000,'pv33c9km1amg','node_started','{"path":"0.0","kind":"parallel","due":1893459606000000}');
INSERT INTO "events" VALUES(52,1893456006000000,'pv33c9km1amg','node_started','{"path":"0.0.1.0","name":"sleep","kind":"sleep","due":1893456007000000,"wait":"timer"}');
INSERT INTO "events" VALUES(53,1893456007000000,'pv33c9km1amg','node_ended','{"path":"0.0.0.0"}');
INSERT INTO "events" VALUES(54,1893456007000000,'pv33c9km1amg','node_ended','{"path":"0.0.1.0"}');
INSERT INTO "events" VALUES(55,1893456007000000,'pv33c9km1amg','node_ended','{"path":"0.0"}');
INSERT INTO "events" VALUES(56,1893456007000000,'pv33c9km1amg','succeeded','{"status":"SUCCEEDED","value":[null,null]}');
INSERT INTO "events" VALUES(57,1893456007000000,'pv33c9km1amg','done','{}');
INSERT INTO "events" VALUES(58,1893456007000000,'plan:398b8bba0538f320dde599d1','plan_stored','{"plan":{"task":"late","release":"default","nodes":[{"node":"polling","name":"polling","body":[{"node":"child","name":"counter","into":"total","on_failure":"continue","task":"counter","inputs":{"total":{"var":"total"}}}],"every":{"value":100.0},"catch_up":30000000}]}}');
INSERT INTO "events" VALUES(59,1893456007000000,'','task_registered','{"task":"late","plan":"plan:398b8bba0538f320dde599d1"}');
INSERT INTO "events" VALUES(60,1893456007000000,'plan:72d93c9052b9dda9db28b716','plan_stored','{"plan":{"task":"counter","release":"default","nodes":[{"node":"step","name":"count","into":"count"}],"parameters":{"count":["total"]}}}');
INSERT INTO "events" VALUES(61,1893456007000000,'','task_registered','{"task":"counter","plan":"plan:72d93c9052b9dda9db28b716"}');
INSERT INTO "events" VALUES(62,1893456007000000,'pv33c9km1amh','run_created','{"task":"late","plan":"plan:398b8bba0538f320dde599d1","release":"default","inputs":{"total":0},"key":"ended","fingerprint":"29e84bbab89c3beba614a3ea"}');
INSERT INTO "events" VALUES(63,1893456007000000,'pv33c9km1amh','run_began','{}');
INSERT INTO "events" VALUES(64,1893456007000000,'pv33c9km1amh','node_started','{"path":"0.0","name":"polling","kind":"polling","wait":"actor","actor":"pv33c9km1amj"}');
INSERT INTO "events" VALUES(65,1893456007000000,'pv33c9km1amj','polling_started','{"parent":["pv33c9km1amh","0.0"],"unit":"pv33c9km1amh","every":100000000}');
INSERT INTO "events" VALUES(66,1893456007000000,'pv33c9km1amj','tick_awaited','{"number":0,"due":1893456007000000}');
INSERT INTO "events" VALUES(67,1893456007000000,'pv33c9km1amj','round_started','{"number":1,"next_tick":1893456107000000,"tick":1893456007000000}');
INSERT INTO "events" VALUES(68,1893456007000000,'pv33c9km1amk','run_created','{"parent":["pv33c9km1amj","1.0"],"unit":"pv33c9km1amj.1","task":"counter","plan":"plan:72d93c9052b9dda9db28b716","release":"default","inputs":{"total":0},"parent_id":"pv33c9km1amj.1","ancestry":{"late":0},"tick":[1893456007000000,"UTC"]}');
INSERT INTO "events" VALUES(69,1893456007000000,'pv33c9km1amj','node_started','{"path":"1.0","name":"counter","kind":"child","wait":"actor","actor":"pv33c9km1amk"}');
INSERT INTO "events" VALUES(70,1893456007000000,'pv33c9km1amk','run_began','{}');
INSERT INTO "events" VALUES(71,1893456007000000,'pv33c9km1amk','step_started','{"path":"0.0","name":"count"}');
INSERT INTO "events" VALUES(72,1893456007000000,'pv33c9km1amk','node_ended','{"path":"0.0","value":1}');
INSERT INTO "events" VALUES(73,1893456007000000,'pv33c9km1amk','succeeded','{"status":"SUCCEEDED","value":1}');
INSERT INTO "events" VALUES(74,1893456007000000,'pv33c9km1amk','done','{}');
INSERT INTO "events" VALUES(75,1893456007000000,'pv33c9km1amj','node_ended','{"path":"1.0","value":1}');
INSERT INTO "events" VALUES(76,1893456007000000,'pv33c9km1amj','round_ended','{"number":1}');
INSERT INTO "events" VALUES(77,1893456007000000,'pv33c9km1amj','tick_awaited','{"number":1,"writes":{"total":1},"due":1893456107000000}');
INSERT INTO "events" VALUES(78,1893456257000000,'pv33c9km1amj','ticks_missed','{"missed":2,"due":1893456307000000}');
INSERT INTO "events" VALUES(79,1893456257000000,'pv33c9km1amh','stop_requested','{}');
INSERT INTO "events" VALUES(80,1893456257000000,'pv33c9km1amj','stop_requested','{}');
INSERT INTO "events" VALUES(81,1893456257000000,'pv33c9km1amj','succeeded','{"status":"STOPPED","writes":{"total":1,"$unserved":{"tick":1893456307000000,"succeeded_at":1893456007000000}}}');
INSERT INTO "events" VALUES(82,1893456257000000,'pv33c9km1amj','done','{}');
INSERT INTO "events" VALUES(83,1893456257000000,'pv33c9km1amh','node_ended','{"path":"0.0","status":"STOPPED","writes":{"total":1,"$unserved":{"tick":1893456307000000,"succeeded_at":1893456007000000}}}');
INSERT INTO "events" VALUES(84,1893456257000000,'pv33c9km1amh','succeeded','{"status":"STOPPED","writes":{"total":1,"$unserved":{"tick":1893456307000000,"succeeded_at":1893456007000000}}}');
INSERT INTO "events" VALUES(85,1893456257000000,'pv33c9km1amh','done','{}');
INSERT INTO "events" VALUES(86,1893456257000000,'subscriber:alerts','notices_heard','{"seq":84}');
INSERT INTO "events" VALUES(87,1893456257000000,'plan:8db431dd019fcce79fe555d2','plan_stored','{"plan":{"task":"faulty","release":"default","nodes":[{"node":"sleep","name":"sleep","duration":{"value":1.0}},{"node":"step","name":"double","into":"double"}],"parameters":{"double":["number"]}}}');
INSERT INTO "events" VALUES(88,1893456257000000,'','task_registered','{"task":"faulty","plan":"plan:8db431dd019fcce79fe555d2"}');
INSERT INTO "events" VALUES(89,1893456257000000,'9rkzfskqgeek','run_created','{"task":"faulty","plan":"plan:8db431dd019fcce79fe555d2","release":"default","key":"ended"}');
INSERT INTO "events" VALUES(90,1893456257000000,'9rkzfskqgeek','run_began','{}');
INSERT INTO "events" VALUES(91,1893456257000000,'9rkzfskqgeek','node_started','{"path":"0.0","name":"sleep","kind":"sleep","due":1893456258000000,"wait":"timer"}');
INSERT INTO "events" VALUES(92,1893456258000000,'9rkzfskqgeek','fault_found','{"error":{"type":"DamagedEvent","message":"the event with seq 90 cannot be decoded: JSON is malformed: invalid character (byte 0)","traceback":"Traceback (most recent call last):\n  File \"supervisor.py\", line 145, in _deliver\n    (actor or self.actor(to)).receive(message)\n              ^^^^^^^^^^^^^^\n  File \"host.py\", line 102, in actor\n    return self._adopt(idle or self.loader.load(actor_id, self.actor, at_once=True))\n                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"loader.py\", line 33, in load\n    for at, event in events:\n  File \"log.py\", line 214, in _decoded\n    yield Stored(at, decode_event(seq, type, data))\n                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"log.py\", line 65, in decode_event\n    raise DamagedEvent(f\"the event with seq {seq} cannot be decoded: {cause}\") from None\ntaskloom.events.errors.DamagedEvent: the event with seq 90 cannot be decoded: JSON is malformed: invalid character (byte 0)\n"}}');
INSERT INTO "events" VALUES(93,1893456258000000,'9rkzfskqgeek','fault_cleared','{}');
INSERT INTO "events" VALUES(94,1893456258000000,'9rkzfskqgeek','node_ended','{"path":"0.0"}');
INSERT INTO "events" VALUES(95,1893456258000000,'9rkzfskqgeek','step_held','{"path":"0.1","name":"double","detail":"thread"}');
INSERT INTO "events" VALUES(96,1893456258000000,'9rkzfskqgeek','step_started','{"path":"0.1"}');
INSERT INTO "events" VALUES(97,1893456258000000,'9rkzfskqgeek','node_ended','{"path":"0.1","value":2}');
INSERT INTO "events" VALUES(98,1893456258000000,'9rkzfskqgeek','succeeded','{"status":"SUCCEEDED","value":2}');
INSERT INTO "events" VALUES(99,1893456258000000,'9rkzfskqgeek','done','{}');
INSERT INTO "events" VALUES(100,1893456258000000,'plan:eda929f9fb540e8480039eaa','plan_stored','{"plan":{"task":"in_step","release":"default","nodes":[{"node":"step","name":"upload","into":"upload","limits":[{"name":"link"}]}],"parameters":{"upload":[]},"bounds":{"link":{"at_once":2,"rate":[100,1000000]}}}}');
INSERT INTO "events" VALUES(101,1893456258000000,'','task_registered','{"task":"in_step","plan":"plan:eda929f9fb540e8480039eaa"}');
INSERT INTO "events" VALUES(102,1893456258000000,'plan:1829319d93a1d6c9a13ce373','plan_stored','{"plan":{"task":"behind_a_limit","release":"default","nodes":[{"node":"step","name":"double","into":"double","limits":[{"name":"link"}]}],"parameters":{"double":["number"]},"bounds":{"link":{"at_once":2,"rate":[100,1000000]}}}}');
INSERT INTO "events" VALUES(103,1893456258000000,'','task_registered','{"task":"behind_a_limit","plan":"plan:1829319d93a1d6c9a13ce373"}');
INSERT INTO "events" VALUES(104,1893456258000000,'plan:05750335a4c20a6ec807d598','plan_stored','{"plan":{"task":"in_backoff","release":"default","nodes":[{"node":"step","name":"flaky","into":"flaky","retry":{"attempts":2,"delay":3600000000,"factor":2.0,"max_delay":3600000000,"on":["Exception"],"on_timeout":true,"jitter":0.0}}],"parameters":{"flaky":[]}}}');
INSERT INTO "events" VALUES(105,1893456258000000,'','task_registered','{"task":"in_backoff","plan":"plan:05750335a4c20a6ec807d598"}');
INSERT INTO "events" VALUES(106,1893456258000000,'plan:4db9be0fa64669279f06801f','plan_stored','{"plan":{"task":"in_child","release":"default","nodes":[{"node":"child","name":"napper","task":"napper","key":{"value":"shared"}}]}}');
INSERT INTO "events" VALUES(107,1893456258000000,'','task_registered','{"task":"in_child","plan":"plan:4db9be0fa64669279f06801f"}');
INSERT INTO "events" VALUES(108,1893456258000000,'plan:29b800451eb9d91b95c91ab3','plan_stored','{"plan":{"task":"joined","release":"default","nodes":[{"node":"child","name":"napper","task":"napper","key":{"value":"shared"}}]}}');
INSERT INTO "events" VALUES(109,1893456258000000,'','task_registered','{"task":"joined","plan":"plan:29b800451eb9d91b95c91ab3"}');
INSERT INTO "events" VALUES(110,1893456258000000,'plan:a25b4865992fa9c92147c148','plan_stored','{"plan":{"task":"in_loop","release":"default","nodes":[{"node":"subtask","name":"subtask","body":[{"node":"step","name":"count","into":"total"},{"node":"if","name":"is_third","on_failure":null,"branches":[[],[]],"function":{"node":"condition","name":"is_third"}}],"delay":{"value":3600.0},"until":true}],"parameters":{"count":["total"],"is_third":["total"]},"required":{"is_third":["total"]}}}');
INSERT INTO "events" VALUES(111,1893456258000000,'','task_registered','{"task":"in_loop","plan":"plan:a25b4865992fa9c92147c148"}');
INSERT INTO "events" VALUES(112,1893456258000000,'plan:7d1e3d5a422840879fe3ea9e','plan_stored','{"plan":{"task":"in_batch","release":"default","nodes":[{"node":"run_tasks","name":"reply","body":[{"node":"wait_for","name":"reply","into":"reply","match":{"var":"item"}}],"items":{"value":["ann","bo","cy"]},"max_running_tasks":{"value":2}}]}}');
INSERT INTO "events" VALUES(113,1893456258000000,'','task_registered','{"task":"in_batch","plan":"plan:7d1e3d5a422840879fe3ea9e"}');
INSERT INTO "events" VALUES(114,1893456258000000,'plan:27ae90f90e09caecbbcca794','plan_stored','{"plan":{"task":"long_batch","release":"default","nodes":[{"node":"step","name":"pages","into":"pages"},{"node":"run_tasks","name":"length","body":[{"node":"step","name":"length","into":"length","takes_item":true,"limits":[{"name":"link"}]}],"items":{"var":"pages"},"max_running_tasks":{"value":1}}],"parameters":{"pages":[],"length":["page"]},"bounds":{"link":{"at_once":2,"rate":[100,1000000]}},"required":{"length":["page"]}}}');
INSERT INTO "events" VALUES(115,1893456258000000,'','task_registered','{"task":"long_batch","plan":"plan:27ae90f90e09caecbbcca794"}');
INSERT INTO "events" VALUES(116,1893456258000000,'plan:ab70bca21c1c8c73a0973d60','plan_stored','{"plan":{"task":"in_graph","release":"default","nodes":[{"node":"graph","name":"graph","branches":[[{"node":"wait_for","name":"number","into":"number"}],[{"node":"step","name":"double","into":"double"}],[{"node":"step","name":"count","into":"count"}]],"needs":[[],[0],[]]}],"parameters":{"double":["number"],"count":["total"]},"timeout":{"value":32400.0}}}');
INSERT INTO "events" VALUES(117,1893456258000000,'','task_registered','{"task":"in_graph","plan":"plan:ab70bca21c1c8c73a0973d60"}');
INSERT INTO "events" VALUES(118,1893456258000000,'plan:355f485ad4cc86d4688aad1d','plan_stored','{"plan":{"task":"in_race","release":"default","nodes":[{"node":"parallel","name":"parallel","branches":[[{"node":"wait_for","name":"go","into":"go"},{"node":"sleep","name":"sleep","duration":{"value":7200.0}}],[{"node":"sleep","name":"sleep","duration":{"value":3600.0}}]],"first":1},{"node":"wait_for","name":"go","into":"go"}]}}');
INSERT INTO "events" VALUES(119,1893456258000000,'','task_registered','{"task":"in_race","plan":"plan:355f485ad4cc86d4688aad1d"}');
INSERT INTO "events" VALUES(120,1893456258000000,'plan:9991412f9954504365947837','plan_stored','{"plan":{"task":"undoing","release":"default","nodes":[{"node":"step","name":"reserve","into":"reserve","undo":{"node":"step","name":"release"}},{"node":"step","name":"charge","into":"charge"},{"node":"undo","name":"undo","branches":[]},{"node":"always","name":"always","branches":[[{"node":"step","name":"report","into":"report"}]]}],"parameters":{"reserve":[],"release":["reserve"],"charge":[],"report":["outcome"]},"cleans_up":true,"required":{"release":["reserve"],"report":["outcome"]}}}');
INSERT INTO "events" VALUES(121,1893456258000000,'','task_registered','{"task":"undoing","plan":"plan:9991412f9954504365947837"}');
INSERT INTO "events" VALUES(122,1893456258000000,'plan:f47373792ffb6587180f64a3','plan_stored','{"plan":{"task":"paused","release":"default","nodes":[{"node":"sleep","name":"sleep","duration":{"value":1.0}},{"node":"step","name":"double","into":"double"}],"parameters":{"double":["number"]}}}');
INSERT INTO "events" VALUES(123,1893456258000000,'','task_registered','{"task":"paused","plan":"plan:f47373792ffb6587180f64a3"}');
INSERT INTO "events" VALUES(124,1893456258000000,'plan:5264e02ee93374263ad8b55d','plan_stored','{"plan":{"task":"restarted","release":"default","nodes":[{"node":"step","name":"double","into":"double"},{"node":"sleep","name":"sleep","duration":{"value":3600.0}},{"node":"step","name":"count","into":"count"}],"parameters":{"double":["number"],"count":["total"]}}}');
INSERT INTO "events" VALUES(125,1893456258000000,'','task_registered','{"task":"restarted","plan":"plan:5264e02ee93374263ad8b55d"}');
INSERT INTO "events" VALUES(126,1893456258000000,'plan:c7ffdc841540e0846dea055e','plan_stored','{"plan":{"task":"restarted_batch","release":"default","nodes":[{"node":"run_tasks","name":"nap","body":[{"node":"component","name":"nap","on_failure":null,"branches":[[{"node":"step","name":"double","into":"double"},{"node":"sleep","name":"sleep","duration":{"var":"item"}},{"node":"step","name":"count","into":"count"}]]}],"items":{"value":[0,3600]},"max_running_tasks":{"value":10}}],"parameters":{"double":["number"],"count":["total"]}}}');
INSERT INTO "events" VALUES(127,1893456258000000,'','task_registered','{"task":"restarted_batch","plan":"plan:c7ffdc841540e0846dea055e"}');
INSERT INTO "events" VALUES(128,1893456258000000,'plan:3a9392f761fea99bd9dd0a17','plan_stored','{"plan":{"task":"half_done","release":"default","nodes":[{"node":"run_tasks","name":"sleep","body":[{"node":"sleep","name":"sleep","duration":{"var":"item"}}],"items":{"value":[0,"never",0,0,3600,0]},"max_running_tasks":{"value":1},"tolerate":{"value":1},"failures_into":"failed"}]}}');
INSERT INTO "events" VALUES(129,1893456258000000,'','task_registered','{"task":"half_done","plan":"plan:3a9392f761fea99bd9dd0a17"}');
INSERT INTO "events" VALUES(130,1893456258000000,'plan:5c5b152d6d590a66377a002a','plan_stored','{"plan":{"task":"by_customer","release":"default","nodes":[{"node":"sleep","name":"sleep","duration":{"value":3600.0}},{"node":"step","name":"double","into":"double"}],"parameters":{"double":["number"]},"limits":[{"name":"one each","per":"customer"}],"bounds":{"one each":{"at_once":1}}}}');
INSERT INTO "events" VALUES(131,1893456258000000,'','task_registered','{"task":"by_customer","plan":"plan:5c5b152d6d590a66377a002a"}');
INSERT INTO "events" VALUES(132,1893456258000000,'','limit_registered','{"name":"one each","bounds":{"at_once":1},"per":"customer"}');
INSERT INTO "events" VALUES(133,1893456258000000,'plan:1cf10c3c3e0bd45360deab51','plan_stored','{"plan":{"task":"declared","release":"default","nodes":[{"node":"wait_for","name":"approved","into":"approved","takes":[{"kind":"bool"}]},{"node":"step","name":"confirm","into":"confirm"}],"parameters":{"confirm":["number","size","approved"]},"takes":{"kind":"record","name":"Order","fields":[{"name":"number","type":[{"kind":"int"}],"required":true},{"name":"size","type":[{"kind":"record","name":"Size","fields":[{"name":"width","type":[{"kind":"int"}],"required":true},{"name":"unit","type":[{"kind":"enum","name":"Unit","among":["box"]}],"required":true}],"positional":true}],"default":{"$subclass":["tests.events.storage.version_2:Size",{"$tuple":[1,{"$record":["tests.events.storage.version_2:Unit","box"]}]},{"_fields":{"$tuple":["width","unit"]}}]}}]}}}');
INSERT INTO "events" VALUES(134,1893456258000000,'','task_registered','{"task":"declared","plan":"plan:1cf10c3c3e0bd45360deab51"}');
INSERT INTO "events" VALUES(135,1893456258000000,'plan:381b414a44e3ac92b8dee39f','plan_stored','{"plan":{"task":"large","release":"default","nodes":[{"node":"step","name":"load","into":"lines"},{"node":"step","name":"extend","into":"lines"},{"node":"wait_for","name":"go","into":"go"},{"node":"step","name":"both","into":"both"}],"parameters":{"load":[],"extend":["lines"],"both":["every_value","lines"]},"required":{"extend":["lines"],"both":["every_value","lines"]}}}');
INSERT INTO "events" VALUES(136,1893456258000000,'','task_registered','{"task":"large","plan":"plan:381b414a44e3ac92b8dee39f"}');
INSERT INTO "events" VALUES(137,1893456258000000,'plan:ef6805d99eaa6f0cc7407f08','plan_stored','{"plan":{"task":"nightly","release":"default","nodes":[{"node":"polling","name":"polling","body":[{"node":"child","name":"night","on_failure":"continue","task":"night"}],"cron":"0 23 * * *"}]}}');
INSERT INTO "events" VALUES(138,1893456258000000,'','task_registered','{"task":"nightly","plan":"plan:ef6805d99eaa6f0cc7407f08"}');
INSERT INTO "events" VALUES(139,1893456258000000,'plan:e394a67fb46255cc2a078e6c','plan_stored','{"plan":{"task":"half_paid","release":"default","nodes":[{"node":"run_tasks","name":"pay","body":[{"node":"component","name":"pay","on_failure":null,"branches":[[{"node":"step","name":"double","into":"double","undo":{"node":"step","name":"refund"}},{"node":"sleep","name":"sleep","duration":{"var":"nap"}}]]},{"node":"undo","name":"undo","branches":[]}],"items":{"value":[{"number":1,"nap":0},{"number":2,"nap":0},{"number":3,"nap":0},{"number":4,"nap":0},{"number":5,"nap":3600}]},"max_running_tasks":{"value":1}},{"node":"step","name":"charge","into":"charge"},{"node":"undo","name":"undo","branches":[]}],"parameters":{"double":["number"],"refund":["double"],"charge":[]},"cleans_up":true,"required":{"refund":["double"]}}}');
INSERT INTO "events" VALUES(140,1893456258000000,'','task_registered','{"task":"half_paid","plan":"plan:e394a67fb46255cc2a078e6c"}');
INSERT INTO "events" VALUES(141,1893456258000000,'plan:6b50d0a704542ca5700f21b5','plan_stored','{"plan":{"task":"napper","release":"default","nodes":[{"node":"sleep","name":"sleep","duration":{"value":3600.0}},{"node":"step","name":"double","into":"double"}],"parameters":{"double":["number"]}}}');
INSERT INTO "events" VALUES(142,1893456258000000,'','task_registered','{"task":"napper","plan":"plan:6b50d0a704542ca5700f21b5"}');
INSERT INTO "events" VALUES(143,1893456258000000,'plan:52056a947361b4f7145f0e06','plan_stored','{"plan":{"task":"night","release":"default","nodes":[{"node":"sleep","name":"sleep","duration":{"value":3600.0}},{"node":"step","name":"day","into":"day"}],"parameters":{"day":[]}}}');
INSERT INTO "events" VALUES(144,1893456258000000,'','task_registered','{"task":"night","plan":"plan:52056a947361b4f7145f0e06"}');
INSERT INTO "events" VALUES(145,1893456258000000,'','limit_set','{"name":"link","bounds":{"at_once":1}}');
INSERT INTO "events" VALUES(146,1893456258000000,'3364hha0v2p8','run_created','{"task":"in_step","plan":"plan:eda929f9fb540e8480039eaa","release":"default","key":"open"}');
INSERT INTO "events" VALUES(147,1893456258000000,'3364hha0v2p8','run_began','{}');
INSERT INTO "events" VALUES(148,1893456258000000,'3364hha0v2p8','step_started','{"path":"0.0","name":"upload","limits":[["link",""]]}');
INSERT INTO "events" VALUES(149,1893456258000000,'3364hha0v2p9','run_created','{"task":"behind_a_limit","plan":"plan:1829319d93a1d6c9a13ce373","release":"default","key":"open"}');
INSERT INTO "events" VALUES(150,1893456258000000,'3364hha0v2p9','run_began','{}');
INSERT INTO "events" VALUES(151,1893456258000000,'3364hha0v2p9','step_held','{"path":"0.0","name":"double","wait":"limit","limits":[["link",""]]}');
INSERT INTO "events" VALUES(152,1893456258000000,'3364hha0v2pa','run_created','{"task":"in_backoff","plan":"plan:05750335a4c20a6ec807d598","release":"default","key":"open"}');
INSERT INTO "events" VALUES(153,1893456258000000,'3364hha0v2pa','run_began','{}');
INSERT INTO "events" VALUES(154,1893456258000000,'3364hha0v2pa','step_started','{"path":"0.0","name":"flaky"}');
INSERT INTO "events" VALUES(155,1893456258000000,'3364hha0v2pb','run_created','{"task":"in_child","plan":"plan:4db9be0fa64669279f06801f","release":"default","key":"open"}');
INSERT INTO "events" VALUES(156,1893456258000000,'3364hha0v2pb','run_began','{}');
INSERT INTO "events" VALUES(157,1893456258000000,'3364hha0v2pc','run_created','{"parent":["3364hha0v2pb","0.0"],"unit":"3364hha0v2pb","task":"napper","plan":"plan:6b50d0a704542ca5700f21b5","release":"default","key":"shared","parent_id":"3364hha0v2pb","ancestry":{"in_child":0}}');
INSERT INTO "events" VALUES(158,1893456258000000,'3364hha0v2pb','node_started','{"path":"0.0","name":"napper","kind":"child","wait":"actor","actor":"3364hha0v2pc"}');
INSERT INTO "events" VALUES(159,1893456258000000,'3364hha0v2pc','run_began','{}');
INSERT INTO "events" VALUES(160,1893456258000000,'3364hha0v2pc','node_started','{"path":"0.0","name":"sleep","kind":"sleep","due":1893459858000000,"wait":"timer"}');
INSERT INTO "events" VALUES(161,1893456258000000,'3364hha0v2pa','attempt_failed','{"path":"0.0","error":{"type":"ConnectionError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"calls.py\", line 84, in perform\n    result = attempt.begin()\n             ^^^^^^^^^^^^^^^\n  File \"calls.py\", line 146, in begin\n    return self._drained(self._ready())\n                         ^^^^^^^^^^^^^\n  File \"version_1.py\", line 69, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"},"due":1893459858000000}');
INSERT INTO "events" VALUES(162,1893456258000000,'3364hha0v2pd','run_created','{"task":"joined","plan":"plan:29b800451eb9d91b95c91ab3","release":"default","key":"open"}');
INSERT INTO "events" VALUES(163,1893456258000000,'3364hha0v2pd','run_began','{}');
INSERT INTO "events" VALUES(164,1893456258000000,'3364hha0v2pd','node_started','{"path":"0.0","name":"napper","kind":"child","wait":"actor","actor":"3364hha0v2pc"}');
INSERT INTO "events" VALUES(165,1893456258000000,'3364hha0v2pc','run_joined','{"by":["3364hha0v2pd","0.0"]}');
INSERT INTO "events" VALUES(166,1893456258000000,'3364hha0v2pe','run_created','{"task":"in_loop","plan":"plan:a25b4865992fa9c92147c148","release":"default","key":"open"}');
INSERT INTO "events" VALUES(167,1893456258000000,'3364hha0v2pe','run_began','{}');
INSERT INTO "events" VALUES(168,1893456258000000,'3364hha0v2pe','node_started','{"path":"0.0","name":"subtask","kind":"subtask","wait":"actor","actor":"3364hha0v2pf"}');
INSERT INTO "events" VALUES(169,1893456258000000,'3364hha0v2pf','loop_started','{"parent":["3364hha0v2pe","0.0"],"unit":"3364hha0v2pe"}');
INSERT INTO "events" VALUES(170,1893456258000000,'3364hha0v2pf','pass_started','{"number":1}');
INSERT INTO "events" VALUES(171,1893456258000000,'3364hha0v2pf','step_started','{"path":"1.0","name":"count"}');
INSERT INTO "events" VALUES(172,1893456258000000,'3364hha0v2pg','run_created','{"task":"in_batch","plan":"plan:7d1e3d5a422840879fe3ea9e","release":"default","key":"open"}');
INSERT INTO "events" VALUES(173,1893456258000000,'3364hha0v2pg','run_began','{}');
INSERT INTO "events" VALUES(174,1893456258000000,'3364hha0v2pg','node_started','{"path":"0.0","name":"reply","kind":"run_tasks","wait":"actor","actor":"3364hha0v2ph"}');
INSERT INTO "events" VALUES(175,1893456258000000,'3364hha0v2ph','batch_started','{"parent":["3364hha0v2pg","0.0"],"unit":"3364hha0v2pg","items":["ann","bo","cy"],"max_running_tasks":2}');
INSERT INTO "events" VALUES(176,1893456258000000,'3364hha0v2ph','item_started','{"number":0}');
INSERT INTO "events" VALUES(177,1893456258000000,'3364hha0v2ph','node_started','{"path":"0.0","name":"reply","kind":"wait_for","wait":"signal","match":"ann"}');
INSERT INTO "events" VALUES(178,1893456258000000,'3364hha0v2ph','item_started','{"number":1}');
INSERT INTO "events" VALUES(179,1893456258000000,'3364hha0v2ph','node_started','{"path":"1.0","name":"reply","kind":"wait_for","wait":"signal","match":"bo"}');
INSERT INTO "events" VALUES(180,1893456258000000,'3364hha0v2pf','node_ended','{"path":"1.0","value":1}');
INSERT INTO "events" VALUES(181,1893456258000000,'3364hha0v2pf','step_started','{"path":"1.1","name":"is_third","kind":"if"}');
INSERT INTO "events" VALUES(182,1893456258000000,'3364hha0v2pf','branch_chosen','{"path":"1.1","choice":false}');
INSERT INTO "events" VALUES(183,1893456258000000,'3364hha0v2pf','node_ended','{"path":"1.1"}');
INSERT INTO "events" VALUES(184,1893456258000000,'3364hha0v2pf','pass_ended','{"number":1}');
INSERT INTO "events" VALUES(185,1893456258000000,'3364hha0v2pf','timer_set','{"due":1893459858000000}');
INSERT INTO "events" VALUES(186,1893456258000000,'3364hha0v2pj','run_created','{"task":"long_batch","plan":"plan:27ae90f90e09caecbbcca794","release":"default","key":"open"}');
INSERT INTO "events" VALUES(187,1893456258000000,'3364hha0v2pj','run_began','{}');
INSERT INTO "events" VALUES(188,1893456258000000,'3364hha0v2pj','step_started','{"path":"0.0","name":"pages"}');
INSERT INTO "events" VALUES(189,1893456258000000,'3364hha0v2pk','run_created','{"task":"in_graph","plan":"plan:ab70bca21c1c8c73a0973d60","release":"default","key":"open"}');
INSERT INTO "events" VALUES(190,1893456258000000,'3364hha0v2pk','run_began','{}');
INSERT INTO "events" VALUES(191,1893456258000000,'3364hha0v2pk','timer_set','{"due":1893488658000000}');
INSERT INTO "events" VALUES(192,1893456258000000,'3364hha0v2pk','node_started','{"path":"0.0","name":"graph","kind":"graph"}');
INSERT INTO "events" VALUES(193,1893456258000000,'3364hha0v2pk','node_started','{"path":"0.0.0.0","name":"number","kind":"wait_for","wait":"signal"}');
INSERT INTO "events" VALUES(194,1893456258000000,'3364hha0v2pk','step_started','{"path":"0.0.2.0","name":"count"}');
INSERT INTO "events" VALUES(195,1893456258000000,'3364hha0v2pj','node_ended','{"path":"0.0","value":{"$parts": "91f577b5c69e8629adc30cc12d43575a"}}');
INSERT INTO "events" VALUES(196,1893456258000000,'3364hha0v2pj','node_started','{"path":"0.1","name":"length","kind":"run_tasks","wait":"actor","actor":"3364hha0v2pn"}');
INSERT INTO "events" VALUES(197,1893456258000000,'3364hha0v2pn','batch_started','{"parent":["3364hha0v2pj","0.1"],"unit":"3364hha0v2pj","items":{"$parts": "2bf1d9150a4413fa62d36fe93b67170c"},"more":true}');
INSERT INTO "events" VALUES(198,1893456258000000,'3364hha0v2pn','timer_set','{"due":1893456258000000}');
INSERT INTO "events" VALUES(199,1893456258000000,'3364hha0v2pm','run_created','{"task":"in_race","plan":"plan:355f485ad4cc86d4688aad1d","release":"default","key":"open"}');
INSERT INTO "events" VALUES(200,1893456258000000,'3364hha0v2pm','run_began','{}');
INSERT INTO "events" VALUES(201,1893456258000000,'3364hha0v2pm','node_started','{"path":"0.0","name":"parallel","kind":"parallel"}');
INSERT INTO "events" VALUES(202,1893456258000000,'3364hha0v2pm','node_started','{"path":"0.0.0.0","name":"go","kind":"wait_for","wait":"signal"}');
INSERT INTO "events" VALUES(203,1893456258000000,'3364hha0v2pm','node_started','{"path":"0.0.1.0","name":"sleep","kind":"sleep","due":1893459858000000,"wait":"timer"}');
INSERT INTO "events" VALUES(204,1893456258000000,'3364hha0v2pk','node_ended','{"path":"0.0.2.0","value":1}');
INSERT INTO "events" VALUES(205,1893456258000000,'3364hha0v2pp','run_created','{"task":"undoing","plan":"plan:9991412f9954504365947837","release":"default","key":"open"}');
INSERT INTO "events" VALUES(206,1893456258000000,'3364hha0v2pp','run_began','{}');
INSERT INTO "events" VALUES(207,1893456258000000,'3364hha0v2pp','step_started','{"path":"0.0","name":"reserve"}');
INSERT INTO "events" VALUES(208,1893456258000000,'3364hha0v2pn','items_queued','{"first":32,"items":{"$parts": "d050f72ebe263dd86775056e9d30cc1b"}}');
INSERT INTO "events" VALUES(209,1893456258000000,'3364hha0v2pn','item_started','{"number":0}');
INSERT INTO "events" VALUES(210,1893456258000000,'3364hha0v2pn','step_held','{"path":"0.0","name":"length","wait":"limit","limits":[["link",""]]}');
INSERT INTO "events" VALUES(211,1893456258000000,'3364hha0v2pn','timer_set','{}');
INSERT INTO "events" VALUES(212,1893456258000000,'3364hha0v2pp','node_ended','{"path":"0.0","value":"seat 12","effects":[{"name":"reserve","undo":{"node":"step","name":"release"},"seq":211,"key":"3364hha0v2pp.0.0","variables":{"reserve":"seat 12"}}]}');
INSERT INTO "events" VALUES(213,1893456258000000,'3364hha0v2pp','step_started','{"path":"0.1","name":"charge"}');
INSERT INTO "events" VALUES(214,1893456258000000,'3364hha0v2pq','run_created','{"task":"paused","plan":"plan:f47373792ffb6587180f64a3","release":"default","key":"open"}');
INSERT INTO "events" VALUES(215,1893456258000000,'3364hha0v2pq','run_began','{}');
INSERT INTO "events" VALUES(216,1893456258000000,'3364hha0v2pq','node_started','{"path":"0.0","name":"sleep","kind":"sleep","due":1893456259000000,"wait":"timer"}');
INSERT INTO "events" VALUES(217,1893456258000000,'3364hha0v2pq','run_paused','{"by":"3364hha0v2pq"}');
INSERT INTO "events" VALUES(218,1893456258000000,'3364hha0v2pp','node_ended','{"path":"0.1","status":"FAILED","error":{"type":"ConnectionError","message":"the bank is down","traceback":"Traceback (most recent call last):\n  File \"calls.py\", line 84, in perform\n    result = attempt.begin()\n             ^^^^^^^^^^^^^^^\n  File \"calls.py\", line 146, in begin\n    return self._drained(self._ready())\n                         ^^^^^^^^^^^^^\n  File \"version_2.py\", line 119, in charge\n    raise ConnectionError(\"the bank is down\")\nConnectionError: the bank is down\n"}}');
INSERT INTO "events" VALUES(219,1893456258000000,'3364hha0v2pp','node_started','{"path":"0.2","name":"undo","kind":"undo"}');
INSERT INTO "events" VALUES(220,1893456258000000,'3364hha0v2pp','step_started','{"path":"0.2.0.0","name":"release"}');
INSERT INTO "events" VALUES(221,1893456258000000,'3364hha0v2pq','run_resumed','{"by":"3364hha0v2pq"}');
INSERT INTO "events" VALUES(222,1893456258000000,'3364hha0v2pq','run_paused','{"by":"3364hha0v2pq"}');
INSERT INTO "events" VALUES(223,1893456258000000,'3364hha0v2pm','signal_received','{"name":"go","value":"given back"}');
INSERT INTO "events" VALUES(224,1893456258000000,'3364hha0v2pm','signal_taken','{"name":"go"}');
INSERT INTO "events" VALUES(225,1893456258000000,'3364hha0v2pm','node_ended','{"path":"0.0.0.0","value":"given back","effects":[{"name":"go","seq":224,"signal":{"value":"given back"}}]}');
INSERT INTO "events" VALUES(226,1893456258000000,'3364hha0v2pm','node_started','{"path":"0.0.0.1","name":"sleep","kind":"sleep","due":1893463458000000,"wait":"timer"}');
INSERT INTO "events" VALUES(227,1893456258000000,'3364hha0v2pg','signal_received','{"name":"reply","value":"no","key":"once","match":"bo"}');
INSERT INTO "events" VALUES(228,1893456258000000,'3364hha0v2pg','signal_taken','{"name":"reply","match":"bo"}');
INSERT INTO "events" VALUES(229,1893456258000000,'3364hha0v2ph','node_ended','{"path":"1.0","value":"no"}');
INSERT INTO "events" VALUES(230,1893456258000000,'3364hha0v2ph','item_ended','{"number":1,"value":"no"}');
INSERT INTO "events" VALUES(231,1893456258000000,'3364hha0v2ph','item_started','{"number":2}');
INSERT INTO "events" VALUES(232,1893456258000000,'3364hha0v2ph','node_started','{"path":"2.0","name":"reply","kind":"wait_for","wait":"signal","match":"cy"}');
INSERT INTO "events" VALUES(233,1893456258000000,'command:ct8djhgr5pkp','command_applied','{"result":true,"sent":{"run_id":"3364hha0v2pg","words":"signal ''reply'' for ''bo'' = \"no\"","at":1799082138274651}}');
INSERT INTO "events" VALUES(234,1893456258000000,'3364hha0v2pr','run_created','{"task":"restarted","plan":"plan:5264e02ee93374263ad8b55d","release":"default","key":"open"}');
INSERT INTO "events" VALUES(235,1893456258000000,'3364hha0v2pr','run_began','{}');
INSERT INTO "events" VALUES(236,1893456258000000,'3364hha0v2pr','step_started','{"path":"0.0","name":"double"}');
INSERT INTO "events" VALUES(237,1893456258000000,'3364hha0v2pr','node_ended','{"path":"0.0","value":2}');
INSERT INTO "events" VALUES(238,1893456258000000,'3364hha0v2pr','node_started','{"path":"0.1","name":"sleep","kind":"sleep","due":1893459858000000,"wait":"timer"}');
INSERT INTO "events" VALUES(239,1893456258000000,'3364hha0v2ps','run_created','{"task":"restarted_batch","plan":"plan:c7ffdc841540e0846dea055e","release":"default","key":"open"}');
INSERT INTO "events" VALUES(240,1893456258000000,'3364hha0v2ps','run_began','{}');
INSERT INTO "events" VALUES(241,1893456258000000,'3364hha0v2ps','node_started','{"path":"0.0","name":"nap","kind":"run_tasks","wait":"actor","actor":"3364hha0v2pt"}');
INSERT INTO "events" VALUES(242,1893456258000000,'3364hha0v2pt','batch_started','{"parent":["3364hha0v2ps","0.0"],"unit":"3364hha0v2ps","items":[0,3600],"max_running_tasks":10}');
INSERT INTO "events" VALUES(243,1893456258000000,'3364hha0v2pt','item_started','{"number":0}');
INSERT INTO "events" VALUES(244,1893456258000000,'3364hha0v2pt','node_started','{"path":"0.0","name":"nap","kind":"component"}');
INSERT INTO "events" VALUES(245,1893456258000000,'3364hha0v2pt','step_started','{"path":"0.0.0.0","name":"double"}');
INSERT INTO "events" VALUES(246,1893456258000000,'3364hha0v2pt','item_started','{"number":1}');
INSERT INTO "events" VALUES(247,1893456258000000,'3364hha0v2pt','node_started','{"path":"1.0","name":"nap","kind":"component"}');
INSERT INTO "events" VALUES(248,1893456258000000,'3364hha0v2pt','step_started','{"path":"1.0.0.0","name":"double"}');
INSERT INTO "events" VALUES(249,1893456258000000,'3364hha0v2pt','node_ended','{"path":"0.0.0.0","value":2}');
INSERT INTO "events" VALUES(250,1893456258000000,'3364hha0v2pt','node_started','{"path":"0.0.0.1","name":"sleep","kind":"sleep","due":1893456258000000,"wait":"timer"}');
INSERT INTO "events" VALUES(251,1893456258000000,'3364hha0v2pv','run_created','{"task":"large","plan":"plan:381b414a44e3ac92b8dee39f","release":"default","inputs":{"every_value":[[null,true,1,1.5,"é",{"plain":[]}],[{"$tuple":[1]},{"$set":[2]},{"$frozenset":[3]},{"$dict":[[4,5]]},{"$dict":[["$tuple",6]]},{"$str":"7bKA"},{"$int":"0x100000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"},{"$float":"inf"},{"$bytes":"/w=="}],[{"$datetime":["2030-10-27T03:30:00+02:00","Europe/Helsinki",1]},{"$date":"2030-01-02"}],[{"$timedelta":[1,2,3]},{"$decimal":"1.10"},{"$uuid":"00000000-0000-0000-0000-000000000007"},{"$path":"a/b"}],[{"$deque":[[1],2]},{"$fraction":["0x1","0x3"]},{"$complex":"(1+2j)"},{"$range":["0x0","0x9","0x1"]}]]},"key":"open"}');
INSERT INTO "events" VALUES(252,1893456258000000,'3364hha0v2pv','run_began','{}');
INSERT INTO "events" VALUES(253,1893456258000000,'3364hha0v2pv','step_started','{"path":"0.0","name":"load"}');
INSERT INTO "events" VALUES(254,1893456258000000,'3364hha0v2pt','node_ended','{"path":"1.0.0.0","value":2}');
INSERT INTO "events" VALUES(255,1893456258000000,'3364hha0v2pt','node_started','{"path":"1.0.0.1","name":"sleep","kind":"sleep","due":1893459858000000,"wait":"timer"}');
INSERT INTO "events" VALUES(256,1893456258000000,'3364hha0v2pt','node_ended','{"path":"0.0.0.1"}');
INSERT INTO "events" VALUES(257,1893456258000000,'3364hha0v2pt','step_started','{"path":"0.0.0.2","name":"count"}');
INSERT INTO "events" VALUES(258,1893456258000000,'3364hha0v2pv','node_ended','{"path":"0.0","value":{"$parts": "4ae31de50bced4d285b9e4def68ac8b1"}}');
INSERT INTO "events" VALUES(259,1893456258000000,'3364hha0v2pv','step_started','{"path":"0.1","name":"extend"}');
INSERT INTO "events" VALUES(260,1893456258000000,'3364hha0v2pw','run_created','{"task":"declared","plan":"plan:1cf10c3c3e0bd45360deab51","release":"default","inputs":{"number":7,"size":{"$subclass":["tests.events.storage.version_2:Size",{"$tuple":[1,{"$record":["tests.events.storage.version_2:Unit","box"]}]},{"_fields":{"$tuple":["width","unit"]}}]}},"principal":{"name":"ops","permissions":["deploy"]},"key":"open","meaning":"3e1b1b9e25362d54971738b6","labels":{"shop":"a"}}');
INSERT INTO "events" VALUES(261,1893456258000000,'3364hha0v2pw','run_began','{}');
INSERT INTO "events" VALUES(262,1893456258000000,'3364hha0v2pw','node_started','{"path":"0.0","name":"approved","kind":"wait_for","wait":"signal"}');
INSERT INTO "events" VALUES(263,1893456258000000,'3364hha0v2pt','node_ended','{"path":"0.0.0.2","value":1}');
INSERT INTO "events" VALUES(264,1893456258000000,'3364hha0v2pt','node_ended','{"path":"0.0"}');
INSERT INTO "events" VALUES(265,1893456258000000,'3364hha0v2pt','item_ended','{"number":0,"value":1}');
INSERT INTO "events" VALUES(266,1893456258000000,'3364hha0v2pv','node_ended','{"path":"0.1","value":{"$parts": "d4934477b79f6d9172f6cc2f0bb9bb7b"}}');
INSERT INTO "events" VALUES(267,1893456258000000,'3364hha0v2pv','node_started','{"path":"0.2","name":"go","kind":"wait_for","wait":"signal"}');
INSERT INTO "events" VALUES(268,1893456258000000,'3364hha0v2px','run_created','{"task":"by_customer","plan":"plan:5c5b152d6d590a66377a002a","release":"default","inputs":{"customer":"c7"},"key":"first"}');
INSERT INTO "events" VALUES(269,1893456258000000,'3364hha0v2px','run_began','{"limits":[["one each","c7"]]}');
INSERT INTO "events" VALUES(270,1893456258000000,'3364hha0v2px','node_started','{"path":"0.0","name":"sleep","kind":"sleep","due":1893459858000000,"wait":"timer"}');
INSERT INTO "events" VALUES(271,1893456258000000,'3364hha0v2py','run_created','{"task":"by_customer","plan":"plan:5c5b152d6d590a66377a002a","release":"default","inputs":{"customer":"c7"},"key":"open","priority":5}');
INSERT INTO "events" VALUES(272,1893456258000000,'3364hha0v2py','actor_held','{"limits":[["one each","c7"]]}');
INSERT INTO "events" VALUES(273,1893456258000000,'3364hha0v2pz','run_created','{"task":"leaf","plan":"plan:01f7b1eea1011ed6dec692b2","release":"default","inputs":{"number":4},"key":"open","due":1893459858000000,"delayed":true,"debounced":true}');
INSERT INTO "events" VALUES(274,1893456258000000,'3364hha0v2pz','run_put_off','{"due":1893459858000000,"inputs":{"number":5}}');
INSERT INTO "events" VALUES(275,1893456258000000,'3364hha0v2q1','run_created','{"task":"nightly","plan":"plan:ef6805d99eaa6f0cc7407f08","release":"default","key":"open","fingerprint":"50940b7807d18f90a4dcfe7b"}');
INSERT INTO "events" VALUES(276,1893456258000000,'3364hha0v2q1','run_began','{}');
INSERT INTO "events" VALUES(277,1893456258000000,'3364hha0v2q1','node_started','{"path":"0.0","name":"polling","kind":"polling","wait":"actor","actor":"3364hha0v2q2"}');
INSERT INTO "events" VALUES(278,1893456258000000,'3364hha0v2q2','polling_started','{"parent":["3364hha0v2q1","0.0"],"unit":"3364hha0v2q1"}');
INSERT INTO "events" VALUES(279,1893456258000000,'3364hha0v2q2','tick_awaited','{"number":0,"due":1893538800000000}');
INSERT INTO "events" VALUES(280,1893456258000000,'3364hha0v2q2','rounds_requested','{"requests":[{"start":1893366000000000,"end":1893456000000000,"on_tick":true}]}');
INSERT INTO "events" VALUES(281,1893456258000000,'3364hha0v2q2','round_started','{"number":1,"next_tick":1893538800000000,"tick":1893366000000000,"cause":"backfill","requests":[{"start":1893452400000000,"end":1893456000000000,"on_tick":true}]}');
INSERT INTO "events" VALUES(282,1893456258000000,'3364hha0v2q3','run_created','{"parent":["3364hha0v2q2","1.0"],"unit":"3364hha0v2q2.1","task":"night","plan":"plan:52056a947361b4f7145f0e06","release":"default","parent_id":"3364hha0v2q2.1","ancestry":{"nightly":0},"tick":[1893366000000000,"UTC"]}');
INSERT INTO "events" VALUES(283,1893456258000000,'3364hha0v2q2','node_started','{"path":"1.0","name":"night","kind":"child","wait":"actor","actor":"3364hha0v2q3"}');
INSERT INTO "events" VALUES(284,1893456258000000,'3364hha0v2q3','run_began','{}');
INSERT INTO "events" VALUES(285,1893456258000000,'3364hha0v2q3','node_started','{"path":"0.0","name":"sleep","kind":"sleep","due":1893459858000000,"wait":"timer"}');
INSERT INTO "events" VALUES(286,1893456258000000,'3364hha0v2q4','run_created','{"task":"half_done","plan":"plan:3a9392f761fea99bd9dd0a17","release":"default","key":"open"}');
INSERT INTO "events" VALUES(287,1893456258000000,'3364hha0v2q4','run_began','{}');
INSERT INTO "events" VALUES(288,1893456258000000,'3364hha0v2q4','node_started','{"path":"0.0","name":"sleep","kind":"run_tasks","wait":"actor","actor":"3364hha0v2q5"}');
INSERT INTO "events" VALUES(289,1893456258000000,'3364hha0v2q5','batch_started','{"parent":["3364hha0v2q4","0.0"],"unit":"3364hha0v2q4","items":[0,"never",0,0,3600,0],"tolerated":1}');
INSERT INTO "events" VALUES(290,1893456258000000,'3364hha0v2q5','item_started','{"number":0}');
INSERT INTO "events" VALUES(291,1893456258000000,'3364hha0v2q5','node_started','{"path":"0.0","name":"sleep","kind":"sleep","due":1893456258000000,"wait":"timer"}');
INSERT INTO "events" VALUES(292,1893456258000000,'3364hha0v2q5','node_ended','{"path":"0.0"}');
INSERT INTO "events" VALUES(293,1893456258000000,'3364hha0v2q5','item_ended','{"number":0}');
INSERT INTO "events" VALUES(294,1893456258000000,'3364hha0v2q5','item_started','{"number":1}');
INSERT INTO "events" VALUES(295,1893456258000000,'3364hha0v2q5','node_started','{"path":"1.0","name":"sleep","kind":"sleep"}');
INSERT INTO "events" VALUES(296,1893456258000000,'3364hha0v2q5','node_ended','{"path":"1.0","status":"FAILED","error":{"type":"BadValue","message":"duration is ''never''; give seconds or a timedelta"}}');
INSERT INTO "events" VALUES(297,1893456258000000,'3364hha0v2q5','item_ended','{"number":1,"status":"FAILED","error":{"type":"BadValue","message":"duration is ''never''; give seconds or a timedelta","where":"sleep"}}');
INSERT INTO "events" VALUES(298,1893456258000000,'3364hha0v2q5','item_started','{"number":2}');
INSERT INTO "events" VALUES(299,1893456258000000,'3364hha0v2q5','node_started','{"path":"2.0","name":"sleep","kind":"sleep","due":1893456258000000,"wait":"timer"}');
INSERT INTO "events" VALUES(300,1893456258000000,'3364hha0v2q5','node_ended','{"path":"2.0"}');
INSERT INTO "events" VALUES(301,1893456258000000,'3364hha0v2q5','item_ended','{"number":2}');
INSERT INTO "events" VALUES(302,1893456258000000,'3364hha0v2q5','item_started','{"number":3}');
INSERT INTO "events" VALUES(303,1893456258000000,'3364hha0v2q5','items_passed','{"failures":1,"first_failure":{"type":"BadValue","message":"duration is ''never''; give seconds or a timedelta","where":"item 1 > sleep"},"number":3}');
INSERT INTO "events" VALUES(304,1893456258000000,'3364hha0v2q5','node_started','{"path":"3.0","name":"sleep","kind":"sleep","due":1893456258000000,"wait":"timer"}');
INSERT INTO "events" VALUES(305,1893456258000000,'3364hha0v2q5','node_ended','{"path":"3.0"}');
INSERT INTO "events" VALUES(306,1893456258000000,'3364hha0v2q5','item_ended','{"number":3}');
INSERT INTO "events" VALUES(307,1893456258000000,'3364hha0v2q5','item_started','{"number":4}');
INSERT INTO "events" VALUES(308,1893456258000000,'3364hha0v2q5','node_started','{"path":"4.0","name":"sleep","kind":"sleep","due":1893459858000000,"wait":"timer"}');
INSERT INTO "events" VALUES(309,1893456258000000,'3364hha0v2q6','run_created','{"task":"half_paid","plan":"plan:e394a67fb46255cc2a078e6c","release":"default","key":"open"}');
INSERT INTO "events" VALUES(310,1893456258000000,'3364hha0v2q6','run_began','{}');
INSERT INTO "events" VALUES(311,1893456258000000,'3364hha0v2q6','node_started','{"path":"0.0","name":"pay","kind":"run_tasks","wait":"actor","actor":"3364hha0v2q7"}');
INSERT INTO "events" VALUES(312,1893456258000000,'3364hha0v2q7','batch_started','{"parent":["3364hha0v2q6","0.0"],"unit":"3364hha0v2q6","items":[{"number":1,"nap":0},{"number":2,"nap":0},{"number":3,"nap":0},{"number":4,"nap":0},{"number":5,"nap":3600}]}');
INSERT INTO "events" VALUES(313,1893456258000000,'3364hha0v2q7','item_started','{"number":0}');
INSERT INTO "events" VALUES(314,1893456258000000,'3364hha0v2q7','node_started','{"path":"0.0","name":"pay","kind":"component"}');
INSERT INTO "events" VALUES(315,1893456258000000,'3364hha0v2q7','step_started','{"path":"0.0.0.0","name":"double"}');
INSERT INTO "events" VALUES(316,1893456258000000,'3364hha0v2q7','node_ended','{"path":"0.0.0.0","value":2,"effects":[{"name":"double","undo":{"node":"step","name":"refund"},"seq":315,"key":"3364hha0v2q7.0.0.0.0","variables":{"double":2}}]}');
INSERT INTO "events" VALUES(317,1893456258000000,'3364hha0v2q7','node_started','{"path":"0.0.0.1","name":"sleep","kind":"sleep","due":1893456258000000,"wait":"timer"}');
INSERT INTO "events" VALUES(318,1893456258000000,'3364hha0v2q7','node_ended','{"path":"0.0.0.1"}');
INSERT INTO "events" VALUES(319,1893456258000000,'3364hha0v2q7','node_ended','{"path":"0.0"}');
INSERT INTO "events" VALUES(320,1893456258000000,'3364hha0v2q7','item_ended','{"number":0}');
INSERT INTO "events" VALUES(321,1893456258000000,'3364hha0v2q7','item_started','{"number":1}');
INSERT INTO "events" VALUES(322,1893456258000000,'3364hha0v2q7','node_started','{"path":"1.0","name":"pay","kind":"component"}');
INSERT INTO "events" VALUES(323,1893456258000000,'3364hha0v2q7','step_started','{"path":"1.0.0.0","name":"double"}');
INSERT INTO "events" VALUES(324,1893456258000000,'3364hha0v2q7','node_ended','{"path":"1.0.0.0","value":4,"effects":[{"name":"double","undo":{"node":"step","name":"refund"},"seq":323,"key":"3364hha0v2q7.1.0.0.0","variables":{"double":4}}]}');
INSERT INTO "events" VALUES(325,1893456258000000,'3364hha0v2q7','node_started','{"path":"1.0.0.1","name":"sleep","kind":"sleep","due":1893456258000000,"wait":"timer"}');
INSERT INTO "events" VALUES(326,1893456258000000,'3364hha0v2q7','node_ended','{"path":"1.0.0.1"}');
INSERT INTO "events" VALUES(327,1893456258000000,'3364hha0v2q7','node_ended','{"path":"1.0"}');
INSERT INTO "events" VALUES(328,1893456258000000,'3364hha0v2q7','item_ended','{"number":1}');
INSERT INTO "events" VALUES(329,1893456258000000,'3364hha0v2q7','item_started','{"number":2}');
INSERT INTO "events" VALUES(330,1893456258000000,'3364hha0v2q7','node_started','{"path":"2.0","name":"pay","kind":"component"}');
INSERT INTO "events" VALUES(331,1893456258000000,'3364hha0v2q7','step_started','{"path":"2.0.0.0","name":"double"}');
INSERT INTO "events" VALUES(332,1893456258000000,'3364hha0v2q7','node_ended','{"path":"2.0.0.0","value":6,"effects":[{"name":"double","undo":{"node":"step","name":"refund"},"seq":331,"key":"3364hha0v2q7.2.0.0.0","variables":{"double":6}}]}');
INSERT INTO "events" VALUES(333,1893456258000000,'3364hha0v2q7','node_started','{"path":"2.0.0.1","name":"sleep","kind":"sleep","due":1893456258000000,"wait":"timer"}');
INSERT INTO "events" VALUES(334,1893456258000000,'3364hha0v2q7','node_ended','{"path":"2.0.0.1"}');
INSERT INTO "events" VALUES(335,1893456258000000,'3364hha0v2q7','node_ended','{"path":"2.0"}');
INSERT INTO "events" VALUES(336,1893456258000000,'3364hha0v2q7','item_ended','{"number":2}');
INSERT INTO "events" VALUES(337,1893456258000000,'3364hha0v2q7','item_started','{"number":3}');
INSERT INTO "events" VALUES(338,1893456258000000,'3364hha0v2q7','items_passed','{"number":3}');
INSERT INTO "events" VALUES(339,1893456258000000,'3364hha0v2q7','node_started','{"path":"3.0","name":"pay","kind":"component"}');
INSERT INTO "events" VALUES(340,1893456258000000,'3364hha0v2q7','step_started','{"path":"3.0.0.0","name":"double"}');
INSERT INTO "events" VALUES(341,1893456258000000,'3364hha0v2q6','effects_gathered','{"path":"0.0","effects":[{"name":"double","undo":{"node":"step","name":"refund"},"seq":315,"key":"3364hha0v2q7.0.0.0.0","variables":{"double":2}},{"name":"double","undo":{"node":"step","name":"refund"},"seq":323,"key":"3364hha0v2q7.1.0.0.0","variables":{"double":4}},{"name":"double","undo":{"node":"step","name":"refund"},"seq":331,"key":"3364hha0v2q7.2.0.0.0","variables":{"double":6}}]}');
INSERT INTO "events" VALUES(342,1893456258000000,'3364hha0v2q7','node_ended','{"path":"3.0.0.0","value":8,"effects":[{"name":"double","undo":{"node":"step","name":"refund"},"seq":341,"key":"3364hha0v2q7.3.0.0.0","variables":{"double":8}}]}');
INSERT INTO "events" VALUES(343,1893456258000000,'3364hha0v2q7','node_started','{"path":"3.0.0.1","name":"sleep","kind":"sleep","due":1893456258000000,"wait":"timer"}');
INSERT INTO "events" VALUES(344,1893456258000000,'3364hha0v2q7','node_ended','{"path":"3.0.0.1"}');
INSERT INTO "events" VALUES(345,1893456258000000,'3364hha0v2q7','node_ended','{"path":"3.0"}');
INSERT INTO "events" VALUES(346,1893456258000000,'3364hha0v2q7','item_ended','{"number":3}');
INSERT INTO "events" VALUES(347,1893456258000000,'3364hha0v2q7','item_started','{"number":4}');
INSERT INTO "events" VALUES(348,1893456258000000,'3364hha0v2q7','node_started','{"path":"4.0","name":"pay","kind":"component"}');
INSERT INTO "events" VALUES(349,1893456258000000,'3364hha0v2q7','step_started','{"path":"4.0.0.0","name":"double"}');
INSERT INTO "events" VALUES(350,1893456258000000,'3364hha0v2q7','node_ended','{"path":"4.0.0.0","value":10,"effects":[{"name":"double","undo":{"node":"step","name":"refund"},"seq":349,"key":"3364hha0v2q7.4.0.0.0","variables":{"double":10}}]}');
INSERT INTO "events" VALUES(351,1893456258000000,'3364hha0v2q7','node_started','{"path":"4.0.0.1","name":"sleep","kind":"sleep","due":1893459858000000,"wait":"timer"}');
INSERT INTO "events" VALUES(352,1893456259000000,'3364hha0v2pq','node_ended','{"path":"0.0"}');
INSERT INTO "events" VALUES(353,1893456259000000,'3364hha0v2pq','step_held','{"path":"0.1","name":"double","wait":"pause"}');
INSERT INTO "events" VALUES(354,1893456259000000,'3364hha0v2pr','halted','{"cause":"abort"}');
INSERT INTO "events" VALUES(355,1893456259000000,'3364hha0v2pr','node_ended','{"path":"0.1","status":"ABORTED"}');
INSERT INTO "events" VALUES(356,1893456259000000,'3364hha0v2pr','node_skipped','{"path":"0.2","name":"count"}');
INSERT INTO "events" VALUES(357,1893456259000000,'3364hha0v2pr','aborted','{"status":"ABORTED","error":{"type":"Aborted","message":"it was aborted"}}');
INSERT INTO "events" VALUES(358,1893456259000000,'3364hha0v2pr','done','{}');
INSERT INTO "events" VALUES(359,1893456259000000,'3364hha0v2q8','run_created','{"lineage":"3364hha0v2pr","kept":{"0.0":{"succeeded":true,"value":2,"read":{"number":""}}},"task":"restarted","plan":"plan:5264e02ee93374263ad8b55d","release":"default","key":"open","restart_of":"3364hha0v2pr"}');
INSERT INTO "events" VALUES(360,1893456259000000,'3364hha0v2q8','run_began','{}');
INSERT INTO "events" VALUES(361,1893456259000000,'3364hha0v2q8','node_started','{"path":"0.0","name":"double"}');
INSERT INTO "events" VALUES(362,1893456259000000,'3364hha0v2q8','node_ended','{"path":"0.0","value":2,"kept":true}');
INSERT INTO "events" VALUES(363,1893456259000000,'3364hha0v2q8','node_started','{"path":"0.1","name":"sleep","kind":"sleep","due":1893459859000000,"wait":"timer"}');
INSERT INTO "events" VALUES(364,1893456259000000,'3364hha0v2ps','halted','{"cause":"abort"}');
INSERT INTO "events" VALUES(365,1893456259000000,'3364hha0v2pt','halted','{"cause":"abort"}');
INSERT INTO "events" VALUES(366,1893456259000000,'3364hha0v2pt','node_ended','{"path":"1.0.0.1","status":"ABORTED"}');
INSERT INTO "events" VALUES(367,1893456259000000,'3364hha0v2pt','node_skipped','{"path":"1.0.0.2","name":"count"}');
INSERT INTO "events" VALUES(368,1893456259000000,'3364hha0v2pt','node_ended','{"path":"1.0","status":"ABORTED"}');
INSERT INTO "events" VALUES(369,1893456259000000,'3364hha0v2pt','item_ended','{"number":1,"status":"ABORTED"}');
INSERT INTO "events" VALUES(370,1893456259000000,'3364hha0v2pt','aborted','{"status":"ABORTED","value":[1,null],"error":{"type":"Aborted","message":"it was aborted"}}');
INSERT INTO "events" VALUES(371,1893456259000000,'3364hha0v2pt','done','{}');
INSERT INTO "events" VALUES(372,1893456259000000,'3364hha0v2ps','node_ended','{"path":"0.0","status":"ABORTED","value":[1,null],"error":{"type":"Aborted","message":"it was aborted"}}');
INSERT INTO "events" VALUES(373,1893456259000000,'3364hha0v2ps','aborted','{"status":"ABORTED","value":[1,null],"error":{"type":"Aborted","message":"it was aborted"}}');
INSERT INTO "events" VALUES(374,1893456259000000,'3364hha0v2ps','done','{}');
INSERT INTO "events" VALUES(375,1893456259000000,'3364hha0v2q9','run_created','{"lineage":"3364hha0v2ps","kept":{"0.0":{"actor":"3364hha0v2pt","read":{"number":"","total":""}}},"task":"restarted_batch","plan":"plan:c7ffdc841540e0846dea055e","release":"default","key":"open","restart_of":"3364hha0v2ps"}');
INSERT INTO "events" VALUES(376,1893456259000000,'3364hha0v2q9','run_began','{}');
INSERT INTO "events" VALUES(377,1893456259000000,'3364hha0v2q9','node_started','{"path":"0.0","name":"nap","kind":"run_tasks","wait":"actor","actor":"3364hha0v2qa"}');
INSERT INTO "events" VALUES(378,1893456259000000,'3364hha0v2qa','batch_started','{"parent":["3364hha0v2q9","0.0"],"unit":"3364hha0v2q9","lineage":"3364hha0v2pt","more":true,"max_running_tasks":10,"redo":{"actor":"3364hha0v2pt","read":{"number":"","total":""}}}');
INSERT INTO "events" VALUES(379,1893456259000000,'3364hha0v2qa','items_queued','{"first":0,"items":[0,3600],"kept":{"0":{"succeeded":true,"value":1},"1.0.0.0":{"succeeded":true,"value":2,"read":{"number":""}}}}');
INSERT INTO "events" VALUES(380,1893456259000000,'3364hha0v2qa','item_started','{"number":0,"kept":true}');
INSERT INTO "events" VALUES(381,1893456259000000,'3364hha0v2qa','item_ended','{"number":0,"value":1}');
INSERT INTO "events" VALUES(382,1893456259000000,'3364hha0v2qa','item_started','{"number":1}');
INSERT INTO "events" VALUES(383,1893456259000000,'3364hha0v2qa','node_started','{"path":"1.0","name":"nap","kind":"component"}');
INSERT INTO "events" VALUES(384,1893456259000000,'3364hha0v2qa','node_started','{"path":"1.0.0.0","name":"double"}');
INSERT INTO "events" VALUES(385,1893456259000000,'3364hha0v2qa','node_ended','{"path":"1.0.0.0","value":2,"kept":true}');
INSERT INTO "events" VALUES(386,1893456259000000,'3364hha0v2qa','node_started','{"path":"1.0.0.1","name":"sleep","kind":"sleep","due":1893459859000000,"wait":"timer"}');
INSERT INTO "events" VALUES(387,1893456259000000,'3364hha0v2p8','attempt_interrupted','{"path":"0.0","reason":"the runtime closed while it ran"}');
INSERT INTO "events" VALUES(388,1893456259000000,'3364hha0v2p8','step_held','{"path":"0.0","wait":"limit","limits":[["link",""]]}');
INSERT INTO "events" VALUES(389,1893456259000000,'3364hha0v2pp','attempt_interrupted','{"path":"0.2.0.0","reason":"the runtime closed while it ran"}');
INSERT INTO "events" VALUES(390,1893456259000000,'3364hha0v2pp','step_held','{"path":"0.2.0.0","detail":"thread"}');
INSERT INTO "events" VALUES(391,1893456259000000,'3364hha0v2p8','step_held','{"path":"0.0","detail":"thread","limits":[["link",""]]}');
INSERT INTO "events" VALUES(392,1893456259000000,'3364hha0v2pp','step_started','{"path":"0.2.0.0","attempt":2}');
INSERT INTO "events" VALUES(393,1893456259000000,'3364hha0v2p8','step_started','{"path":"0.0","attempt":2,"limits":[["link",""]]}');
INSERT INTO "events" VALUES(394,1893456600000000,'z17x4nshsfc0','run_created','{"task":"wide","plan":"plan:c4063933a65c202bf89a425e","release":"default","key":"open"}');
INSERT INTO "events" VALUES(395,1893456600000000,'z17x4nshsfc0','run_began','{}');
INSERT INTO "events" VALUES(396,1893456600000000,'z17x4nshsfc0','node_started','{"path":"0.0","name":"parallel","kind":"parallel","due":1893460200000000}');
INSERT INTO "events" VALUES(397,1893456600000000,'z17x4nshsfc0','node_started','{"path":"0.0.0.0","name":"sleep","kind":"sleep","due":1893456601000000,"wait":"timer"}');
INSERT INTO "events" VALUES(398,1893456600000000,'z17x4nshsfc0','node_started','{"path":"0.0","kind":"parallel","due":1893456600000000,"wait":"turn"}');
CREATE TABLE labels (
            name TEXT, value TEXT, listed_at INT, seq INT, id TEXT,
            PRIMARY KEY (name, value, listed_at, seq)
        ) WITHOUT ROWID;
INSERT INTO "labels" VALUES('shop','a',1893456258000000,260,'3364hha0v2pw');
CREATE TABLE lifecycles (
            id TEXT PRIMARY KEY, seq INT, kind TEXT, actor TEXT, run_id TEXT,
            retention_group TEXT, task TEXT,
            release TEXT, principal TEXT, parent_id TEXT, listing TEXT, listed_at INT, status TEXT,
            phase TEXT, started_at INT, ended_at INT, plan TEXT, key TEXT, fingerprint TEXT,
            restart_of TEXT, error TEXT, exit TEXT, timed INT, pauses INT,
            paused_by TEXT, blocks INT, faulty INT, stopping INT, on_wall INT, priority INT,
            holds TEXT, rated INT, held INT, within TEXT, labels TEXT, tick INT, cause TEXT
        ) WITHOUT ROWID;
INSERT INTO "lifecycles" VALUES('3364hha0v2p8',146,'task_run','3364hha0v2p8','3364hha0v2p8','3364hha0v2p8','in_step','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:eda929f9fb540e8480039eaa','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2p9',149,'task_run','3364hha0v2p9','3364hha0v2p9','3364hha0v2p9','behind_a_limit','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:1829319d93a1d6c9a13ce373','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pa',152,'task_run','3364hha0v2pa','3364hha0v2pa','3364hha0v2pa','in_backoff','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:05750335a4c20a6ec807d598','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pb',155,'task_run','3364hha0v2pb','3364hha0v2pb','3364hha0v2pb','in_child','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:4db9be0fa64669279f06801f','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pc',157,'task_run','3364hha0v2pc','3364hha0v2pc','3364hha0v2pb','napper','default',NULL,'3364hha0v2pb','child',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:6b50d0a704542ca5700f21b5','shared',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'3364hha0v2pb.0','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pd',162,'task_run','3364hha0v2pd','3364hha0v2pd','3364hha0v2pd','joined','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:29b800451eb9d91b95c91ab3','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pe',166,'task_run','3364hha0v2pe','3364hha0v2pe','3364hha0v2pe','in_loop','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:a25b4865992fa9c92147c148','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pf',169,'subtask_loop','3364hha0v2pf','3364hha0v2pe','3364hha0v2pe','in_loop','default',NULL,'3364hha0v2pe',NULL,1893456258000000,'RUNNING','',1893456258000000,NULL,'',NULL,NULL,NULL,NULL,NULL,1,0,'',0,0,0,0,0,'',0,0,'3364hha0v2pe.0','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pg',172,'task_run','3364hha0v2pg','3364hha0v2pg','3364hha0v2pg','in_batch','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:7d1e3d5a422840879fe3ea9e','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2ph',175,'run_tasks','3364hha0v2ph','3364hha0v2pg','3364hha0v2pg','in_batch','default',NULL,'3364hha0v2pg',NULL,1893456258000000,'RUNNING','',1893456258000000,NULL,'',NULL,NULL,NULL,NULL,NULL,0,0,'',0,0,0,0,0,'',0,0,'3364hha0v2pg.0','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pj',186,'task_run','3364hha0v2pj','3364hha0v2pj','3364hha0v2pj','long_batch','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:27ae90f90e09caecbbcca794','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pk',189,'task_run','3364hha0v2pk','3364hha0v2pk','3364hha0v2pk','in_graph','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:ab70bca21c1c8c73a0973d60','open',NULL,NULL,NULL,NULL,1,0,'',0,0,0,0,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pm',199,'task_run','3364hha0v2pm','3364hha0v2pm','3364hha0v2pm','in_race','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:355f485ad4cc86d4688aad1d','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pn',197,'run_tasks','3364hha0v2pn','3364hha0v2pj','3364hha0v2pj','long_batch','default',NULL,'3364hha0v2pj',NULL,1893456258000000,'RUNNING','',1893456258000000,NULL,'',NULL,NULL,NULL,NULL,NULL,1,0,'',0,0,0,0,0,'',0,0,'3364hha0v2pj.0','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pp',205,'task_run','3364hha0v2pp','3364hha0v2pp','3364hha0v2pp','undoing','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:9991412f9954504365947837','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pq',214,'task_run','3364hha0v2pq','3364hha0v2pq','3364hha0v2pq','paused','default',NULL,NULL,'root',1893456258000000,'PAUSED','RUNNING',1893456258000000,NULL,'plan:f47373792ffb6587180f64a3','open',NULL,NULL,NULL,NULL,0,1,'3364hha0v2pq',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pr',234,'task_run','3364hha0v2pr','3364hha0v2pr','3364hha0v2pr','restarted','default',NULL,NULL,'root',1893456258000000,'ABORTED','RUNNING',1893456258000000,1893456259000000,'plan:5264e02ee93374263ad8b55d','open',NULL,NULL,'Aborted: it was aborted',NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2ps',239,'task_run','3364hha0v2ps','3364hha0v2ps','3364hha0v2ps','restarted_batch','default',NULL,NULL,'root',1893456258000000,'ABORTED','RUNNING',1893456258000000,1893456259000000,'plan:c7ffdc841540e0846dea055e','open',NULL,NULL,'Aborted: it was aborted',NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pt',242,'run_tasks','3364hha0v2pt','3364hha0v2ps','3364hha0v2ps','restarted_batch','default',NULL,'3364hha0v2ps',NULL,1893456258000000,'ABORTED','',1893456258000000,1893456259000000,'',NULL,NULL,NULL,'Aborted: it was aborted',NULL,0,0,'',0,0,0,0,0,'',0,0,'3364hha0v2ps.0','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pv',251,'task_run','3364hha0v2pv','3364hha0v2pv','3364hha0v2pv','large','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:381b414a44e3ac92b8dee39f','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pw',260,'task_run','3364hha0v2pw','3364hha0v2pw','3364hha0v2pw','declared','default','ops',NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:1cf10c3c3e0bd45360deab51','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','{"shop":"a"}',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2px',268,'task_run','3364hha0v2px','3364hha0v2px','3364hha0v2px','by_customer','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:5c5b152d6d590a66377a002a','first',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'[["one each","c7"]]',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2py',271,'task_run','3364hha0v2py','3364hha0v2py','3364hha0v2py','by_customer','default',NULL,NULL,'root',1893456258000000,'SCHEDULED','SCHEDULED',NULL,NULL,'plan:5c5b152d6d590a66377a002a','open',NULL,NULL,NULL,NULL,1,0,'',0,0,0,1,5,'',0,1,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2pz',273,'task_run','3364hha0v2pz','3364hha0v2pz','3364hha0v2pz','leaf','default',NULL,NULL,'root',1893456258000000,'SCHEDULED','SCHEDULED',NULL,NULL,'plan:01f7b1eea1011ed6dec692b2','open',NULL,NULL,NULL,NULL,1,0,'',0,0,0,0,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2q1',275,'task_run','3364hha0v2q1','3364hha0v2q1','3364hha0v2q1','nightly','default',NULL,NULL,'root',1893456258000000,'POLLING','POLLING',1893456258000000,NULL,'plan:ef6805d99eaa6f0cc7407f08','open','50940b7807d18f90a4dcfe7b',NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2q2',278,'polling_loop','3364hha0v2q2','3364hha0v2q1','3364hha0v2q1','nightly','default',NULL,'3364hha0v2q1','polling',1893456258000000,'POLLING','',1893456258000000,NULL,'',NULL,NULL,NULL,NULL,NULL,1,0,'',0,0,0,1,0,'',0,0,'3364hha0v2q1.0','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2q2.1',281,'round','3364hha0v2q2','3364hha0v2q1','3364hha0v2q2.1','nightly','default',NULL,'3364hha0v2q1','child',1893456258000000,'RUNNING','',1893456258000000,NULL,'',NULL,NULL,NULL,NULL,NULL,1,0,'',0,0,0,0,0,'',0,0,'','',1893366000000000,'backfill');
INSERT INTO "lifecycles" VALUES('3364hha0v2q3',282,'task_run','3364hha0v2q3','3364hha0v2q3','3364hha0v2q2.1','night','default',NULL,'3364hha0v2q2.1','inner',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:52056a947361b4f7145f0e06',NULL,NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'3364hha0v2q2.1','',1893366000000000,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2q4',286,'task_run','3364hha0v2q4','3364hha0v2q4','3364hha0v2q4','half_done','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:3a9392f761fea99bd9dd0a17','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2q5',289,'run_tasks','3364hha0v2q5','3364hha0v2q4','3364hha0v2q4','half_done','default',NULL,'3364hha0v2q4',NULL,1893456258000000,'RUNNING','',1893456258000000,NULL,'',NULL,NULL,NULL,NULL,NULL,0,0,'',0,0,0,0,0,'',0,0,'3364hha0v2q4.0','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2q6',309,'task_run','3364hha0v2q6','3364hha0v2q6','3364hha0v2q6','half_paid','default',NULL,NULL,'root',1893456258000000,'RUNNING','RUNNING',1893456258000000,NULL,'plan:e394a67fb46255cc2a078e6c','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2q7',312,'run_tasks','3364hha0v2q7','3364hha0v2q6','3364hha0v2q6','half_paid','default',NULL,'3364hha0v2q6',NULL,1893456258000000,'RUNNING','',1893456258000000,NULL,'',NULL,NULL,NULL,NULL,NULL,0,0,'',0,0,0,0,0,'',0,0,'3364hha0v2q6.0','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2q8',359,'task_run','3364hha0v2q8','3364hha0v2q8','3364hha0v2q8','restarted','default',NULL,NULL,'root',1893456259000000,'RUNNING','RUNNING',1893456259000000,NULL,'plan:5264e02ee93374263ad8b55d','open',NULL,'3364hha0v2pr',NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2q9',375,'task_run','3364hha0v2q9','3364hha0v2q9','3364hha0v2q9','restarted_batch','default',NULL,NULL,'root',1893456259000000,'RUNNING','RUNNING',1893456259000000,NULL,'plan:c7ffdc841540e0846dea055e','open',NULL,'3364hha0v2ps',NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('3364hha0v2qa',378,'run_tasks','3364hha0v2qa','3364hha0v2q9','3364hha0v2q9','restarted_batch','default',NULL,'3364hha0v2q9',NULL,1893456259000000,'RUNNING','',1893456259000000,NULL,'',NULL,NULL,NULL,NULL,NULL,0,0,'',0,0,0,0,0,'',0,0,'3364hha0v2q9.0','',0,'');
INSERT INTO "lifecycles" VALUES('9rkzfskqgeek',89,'task_run','9rkzfskqgeek','9rkzfskqgeek','9rkzfskqgeek','faulty','default',NULL,NULL,'root',1893456257000000,'SUCCEEDED','RUNNING',1893456257000000,1893456258000000,'plan:8db431dd019fcce79fe555d2','ended',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('pv33c9km1ame',17,'task_run','pv33c9km1ame','pv33c9km1ame','pv33c9km1ame','timed_out','default',NULL,NULL,'root',1893456005000000,'SUCCEEDED','RUNNING',1893456005000000,1893456006000000,'plan:57ee894b0b0f4f42f4490f9d','ended',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('pv33c9km1amf',37,'task_run','pv33c9km1amf','pv33c9km1amf','pv33c9km1amf','declined','default',NULL,NULL,'root',1893456006000000,'FAILED','RUNNING',1893456006000000,1893456006000000,'plan:c99bd0c0a7cf2d1a16ba55e5','ended',NULL,NULL,'charge: ConnectionError: the bank is down',NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('pv33c9km1amg',46,'task_run','pv33c9km1amg','pv33c9km1amg','pv33c9km1amg','wide','default',NULL,NULL,'root',1893456006000000,'SUCCEEDED','RUNNING',1893456006000000,1893456007000000,'plan:c4063933a65c202bf89a425e','ended',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('pv33c9km1amh',62,'task_run','pv33c9km1amh','pv33c9km1amh','pv33c9km1amh','late','default',NULL,NULL,'root',1893456007000000,'STOPPED','POLLING',1893456007000000,1893456257000000,'plan:398b8bba0538f320dde599d1','ended',NULL,NULL,NULL,NULL,0,0,'',0,0,1,1,0,'',0,0,'','',0,'');
INSERT INTO "lifecycles" VALUES('pv33c9km1amj',65,'polling_loop','pv33c9km1amj','pv33c9km1amh','pv33c9km1amh','late','default',NULL,'pv33c9km1amh','polling',1893456007000000,'STOPPED','',1893456007000000,1893456257000000,'',NULL,NULL,NULL,NULL,NULL,1,0,'',0,0,0,0,0,'',0,0,'pv33c9km1amh.0','',0,'');
INSERT INTO "lifecycles" VALUES('pv33c9km1amj.1',67,'round','pv33c9km1amj','pv33c9km1amh','pv33c9km1amj.1','late','default',NULL,'pv33c9km1amh','child',1893456007000000,'SUCCEEDED','',1893456007000000,1893456007000000,'',NULL,NULL,NULL,NULL,NULL,1,0,'',0,0,0,0,0,'',0,0,'','',1893456007000000,'schedule');
INSERT INTO "lifecycles" VALUES('pv33c9km1amk',68,'task_run','pv33c9km1amk','pv33c9km1amk','pv33c9km1amj.1','counter','default',NULL,'pv33c9km1amj.1','inner',1893456007000000,'SUCCEEDED','RUNNING',1893456007000000,1893456007000000,'plan:72d93c9052b9dda9db28b716',NULL,NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'pv33c9km1amj.1','',1893456007000000,'');
INSERT INTO "lifecycles" VALUES('z17x4nshsfc0',394,'task_run','z17x4nshsfc0','z17x4nshsfc0','z17x4nshsfc0','wide','default',NULL,NULL,'root',1893456600000000,'RUNNING','RUNNING',1893456600000000,NULL,'plan:c4063933a65c202bf89a425e','open',NULL,NULL,NULL,NULL,0,0,'',0,0,0,1,0,'',0,0,'','',0,'');
CREATE TABLE limit_arrivals (
            name TEXT, since INT, waiting INT, PRIMARY KEY (name, since)
        ) WITHOUT ROWID;
INSERT INTO "limit_arrivals" VALUES('link',1893456258000000,2);
INSERT INTO "limit_arrivals" VALUES('one each',1893456258000000,1);
CREATE TABLE limit_settings (
            name TEXT, batch TEXT, per TEXT, at_once INT, starts INT, period INT, set_at_once INT,
            set_starts INT, set_period INT, PRIMARY KEY (name, batch)
        ) WITHOUT ROWID;
INSERT INTO "limit_settings" VALUES('link','','',2,100,1000000,1,NULL,NULL);
INSERT INTO "limit_settings" VALUES('one each','','customer',1,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE limit_starts (
            actor TEXT, seq INT, name TEXT, key TEXT, at INT, PRIMARY KEY (actor, seq, name, key)
        ) WITHOUT ROWID;
INSERT INTO "limit_starts" VALUES('pv33c9km1ame',20,'link','',1893456005000000);
INSERT INTO "limit_starts" VALUES('3364hha0v2p8',148,'link','',1893456258000000);
INSERT INTO "limit_starts" VALUES('3364hha0v2p8',393,'link','',1893456259000000);
INSERT INTO "limit_starts" VALUES('3364hha0v2px',269,'one each','c7',1893456258000000);
CREATE TABLE limit_totals (name TEXT PRIMARY KEY, running INT, waiting INT) WITHOUT ROWID;
INSERT INTO "limit_totals" VALUES('link',1,2);
INSERT INTO "limit_totals" VALUES('one each',1,1);
CREATE TABLE lines (
            id TEXT PRIMARY KEY, priority INT, seq INT, limits TEXT, "group" TEXT, gate TEXT,
            due INT, cause TEXT, waiting INT
        ) WITHOUT ROWID;
INSERT INTO "lines" VALUES('[["link",""]] 0',0,151,'[["link",""]]','','s[["link",""]]',NULL,'',2);
INSERT INTO "lines" VALUES('[["one each","c7"]] 5',5,272,'[["one each","c7"]]','','k[["one each","c7"]]',NULL,'',1);
CREATE TABLE log_chunks (
        id INTEGER PRIMARY KEY AUTOINCREMENT, actor TEXT, part INT, path TEXT, attempt INT,
        first INT, count INT, omitted INT, run_id TEXT, step TEXT, scopes TEXT, lines TEXT
    );
INSERT INTO "log_chunks" VALUES(1,'pv33c9km1ame',0,'0.0.0.0',1,0,1,0,'pv33c9km1ame','upload','["pv33c9km1ame"]','[[1893456005000000,"info","uploading",{}]]');
INSERT INTO "log_chunks" VALUES(2,'3364hha0v2pv',0,'0.0',1,0,1,0,'3364hha0v2pv','load','["3364hha0v2pv"]','[[1893456258000000,"info","loaded",{"lines":200}]]');
INSERT INTO "log_chunks" VALUES(3,'3364hha0v2pv',0,'0.1',1,0,1,0,'3364hha0v2pv','extend','["3364hha0v2pv"]','[[1893456258000000,"warning","one was missing",{}]]');
INSERT INTO "log_chunks" VALUES(4,'3364hha0v2p8',0,'0.0',1,0,1,0,'3364hha0v2p8','upload','["3364hha0v2p8"]','[[1893456258000000,"info","uploading",{}]]');
CREATE TABLE log_scopes (scope TEXT, chunk INT, PRIMARY KEY (scope, chunk)) WITHOUT ROWID;
INSERT INTO "log_scopes" VALUES('3364hha0v2p8',4);
INSERT INTO "log_scopes" VALUES('3364hha0v2pv',2);
INSERT INTO "log_scopes" VALUES('3364hha0v2pv',3);
INSERT INTO "log_scopes" VALUES('pv33c9km1ame',1);
CREATE TABLE part_links (
        parent INT NOT NULL, position INT NOT NULL, part INT NOT NULL,
        PRIMARY KEY (parent, position)
    ) WITHOUT ROWID;
INSERT INTO "part_links" VALUES(5,0,1);
INSERT INTO "part_links" VALUES(17,0,1);
INSERT INTO "part_links" VALUES(5,1,2);
INSERT INTO "part_links" VALUES(5,3,2);
INSERT INTO "part_links" VALUES(5,4,2);
INSERT INTO "part_links" VALUES(5,6,2);
INSERT INTO "part_links" VALUES(5,7,2);
INSERT INTO "part_links" VALUES(5,9,2);
INSERT INTO "part_links" VALUES(5,10,2);
INSERT INTO "part_links" VALUES(5,12,2);
INSERT INTO "part_links" VALUES(5,13,2);
INSERT INTO "part_links" VALUES(5,15,2);
INSERT INTO "part_links" VALUES(5,16,2);
INSERT INTO "part_links" VALUES(5,18,2);
INSERT INTO "part_links" VALUES(5,19,2);
INSERT INTO "part_links" VALUES(5,21,2);
INSERT INTO "part_links" VALUES(5,22,2);
INSERT INTO "part_links" VALUES(5,24,2);
INSERT INTO "part_links" VALUES(5,25,2);
INSERT INTO "part_links" VALUES(5,27,2);
INSERT INTO "part_links" VALUES(5,28,2);
INSERT INTO "part_links" VALUES(5,30,2);
INSERT INTO "part_links" VALUES(5,31,2);
INSERT INTO "part_links" VALUES(6,1,2);
INSERT INTO "part_links" VALUES(6,2,2);
INSERT INTO "part_links" VALUES(6,4,2);
INSERT INTO "part_links" VALUES(6,5,2);
INSERT INTO "part_links" VALUES(6,7,2);
INSERT INTO "part_links" VALUES(6,8,2);
INSERT INTO "part_links" VALUES(6,10,2);
INSERT INTO "part_links" VALUES(6,11,2);
INSERT INTO "part_links" VALUES(6,13,2);
INSERT INTO "part_links" VALUES(6,14,2);
INSERT INTO "part_links" VALUES(6,16,2);
INSERT INTO "part_links" VALUES(6,17,2);
INSERT INTO "part_links" VALUES(6,19,2);
INSERT INTO "part_links" VALUES(6,20,2);
INSERT INTO "part_links" VALUES(6,22,2);
INSERT INTO "part_links" VALUES(6,23,2);
INSERT INTO "part_links" VALUES(6,25,2);
INSERT INTO "part_links" VALUES(6,26,2);
INSERT INTO "part_links" VALUES(6,28,2);
INSERT INTO "part_links" VALUES(6,29,2);
INSERT INTO "part_links" VALUES(6,31,2);
INSERT INTO "part_links" VALUES(7,0,2);
INSERT INTO "part_links" VALUES(7,2,2);
INSERT INTO "part_links" VALUES(7,3,2);
INSERT INTO "part_links" VALUES(7,5,2);
INSERT INTO "part_links" VALUES(7,6,2);
INSERT INTO "part_links" VALUES(7,8,2);
INSERT INTO "part_links" VALUES(7,9,2);
INSERT INTO "part_links" VALUES(7,11,2);
INSERT INTO "part_links" VALUES(7,12,2);
INSERT INTO "part_links" VALUES(7,14,2);
INSERT INTO "part_links" VALUES(7,15,2);
INSERT INTO "part_links" VALUES(7,17,2);
INSERT INTO "part_links" VALUES(7,18,2);
INSERT INTO "part_links" VALUES(7,20,2);
INSERT INTO "part_links" VALUES(7,21,2);
INSERT INTO "part_links" VALUES(7,23,2);
INSERT INTO "part_links" VALUES(7,24,2);
INSERT INTO "part_links" VALUES(7,26,2);
INSERT INTO "part_links" VALUES(7,27,2);
INSERT INTO "part_links" VALUES(7,29,2);
INSERT INTO "part_links" VALUES(7,30,2);
INSERT INTO "part_links" VALUES(9,0,2);
INSERT INTO "part_links" VALUES(9,1,2);
INSERT INTO "part_links" VALUES(11,0,2);
INSERT INTO "part_links" VALUES(11,2,2);
INSERT INTO "part_links" VALUES(11,3,2);
INSERT INTO "part_links" VALUES(11,5,2);
INSERT INTO "part_links" VALUES(11,6,2);
INSERT INTO "part_links" VALUES(11,8,2);
INSERT INTO "part_links" VALUES(11,9,2);
INSERT INTO "part_links" VALUES(11,11,2);
INSERT INTO "part_links" VALUES(11,12,2);
INSERT INTO "part_links" VALUES(11,14,2);
INSERT INTO "part_links" VALUES(11,15,2);
INSERT INTO "part_links" VALUES(11,17,2);
INSERT INTO "part_links" VALUES(11,18,2);
INSERT INTO "part_links" VALUES(11,20,2);
INSERT INTO "part_links" VALUES(11,21,2);
INSERT INTO "part_links" VALUES(11,23,2);
INSERT INTO "part_links" VALUES(11,24,2);
INSERT INTO "part_links" VALUES(11,26,2);
INSERT INTO "part_links" VALUES(11,27,2);
INSERT INTO "part_links" VALUES(11,29,2);
INSERT INTO "part_links" VALUES(11,30,2);
INSERT INTO "part_links" VALUES(15,1,2);
INSERT INTO "part_links" VALUES(17,1,2);
INSERT INTO "part_links" VALUES(5,2,3);
INSERT INTO "part_links" VALUES(5,5,4);
INSERT INTO "part_links" VALUES(5,8,4);
INSERT INTO "part_links" VALUES(5,11,4);
INSERT INTO "part_links" VALUES(5,14,4);
INSERT INTO "part_links" VALUES(5,17,4);
INSERT INTO "part_links" VALUES(5,20,4);
INSERT INTO "part_links" VALUES(5,23,4);
INSERT INTO "part_links" VALUES(5,26,4);
INSERT INTO "part_links" VALUES(5,29,4);
INSERT INTO "part_links" VALUES(6,0,4);
INSERT INTO "part_links" VALUES(6,3,4);
INSERT INTO "part_links" VALUES(6,6,4);
INSERT INTO "part_links" VALUES(6,9,4);
INSERT INTO "part_links" VALUES(6,12,4);
INSERT INTO "part_links" VALUES(6,15,4);
INSERT INTO "part_links" VALUES(6,18,4);
INSERT INTO "part_links" VALUES(6,21,4);
INSERT INTO "part_links" VALUES(6,24,4);
INSERT INTO "part_links" VALUES(6,27,4);
INSERT INTO "part_links" VALUES(6,30,4);
INSERT INTO "part_links" VALUES(7,1,4);
INSERT INTO "part_links" VALUES(7,4,4);
INSERT INTO "part_links" VALUES(7,7,4);
INSERT INTO "part_links" VALUES(7,10,4);
INSERT INTO "part_links" VALUES(7,13,4);
INSERT INTO "part_links" VALUES(7,16,4);
INSERT INTO "part_links" VALUES(7,19,4);
INSERT INTO "part_links" VALUES(7,22,4);
INSERT INTO "part_links" VALUES(7,25,4);
INSERT INTO "part_links" VALUES(7,28,4);
INSERT INTO "part_links" VALUES(7,31,4);
INSERT INTO "part_links" VALUES(11,1,4);
INSERT INTO "part_links" VALUES(11,4,4);
INSERT INTO "part_links" VALUES(11,7,4);
INSERT INTO "part_links" VALUES(11,10,4);
INSERT INTO "part_links" VALUES(11,13,4);
INSERT INTO "part_links" VALUES(11,16,4);
INSERT INTO "part_links" VALUES(11,19,4);
INSERT INTO "part_links" VALUES(11,22,4);
INSERT INTO "part_links" VALUES(11,25,4);
INSERT INTO "part_links" VALUES(11,28,4);
INSERT INTO "part_links" VALUES(10,0,5);
INSERT INTO "part_links" VALUES(12,0,5);
INSERT INTO "part_links" VALUES(10,1,6);
INSERT INTO "part_links" VALUES(12,1,6);
INSERT INTO "part_links" VALUES(10,2,7);
INSERT INTO "part_links" VALUES(9,2,8);
INSERT INTO "part_links" VALUES(11,31,8);
INSERT INTO "part_links" VALUES(10,3,9);
INSERT INTO "part_links" VALUES(12,2,11);
INSERT INTO "part_links" VALUES(15,0,13);
INSERT INTO "part_links" VALUES(15,2,14);
INSERT INTO "part_links" VALUES(17,2,16);
INSERT INTO "part_links" VALUES(22,0,18);
INSERT INTO "part_links" VALUES(24,0,18);
INSERT INTO "part_links" VALUES(22,1,19);
INSERT INTO "part_links" VALUES(24,1,19);
INSERT INTO "part_links" VALUES(22,2,20);
INSERT INTO "part_links" VALUES(24,2,20);
INSERT INTO "part_links" VALUES(22,3,21);
INSERT INTO "part_links" VALUES(24,3,23);
CREATE TABLE parts (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, text TEXT);
INSERT INTO "parts" VALUES(1,X'A4ACDB0A6EE83A545CB41E3B63C827B5','[".............................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................');
INSERT INTO "parts" VALUES(2,X'72BD7C8B9E7649248ED7017094643E2C','...............................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................');
INSERT INTO "parts" VALUES(3,X'C37FC528F2DD8516D3E3FABF9B6109C0','....................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................","');
INSERT INTO "parts" VALUES(4,X'83ABFEB4FA8CA6E126BA7417D0B3E44C','..................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................","');
INSERT INTO "parts" VALUES(5,X'D4835F33A8844C08D63B66480C92598B',NULL);
INSERT INTO "parts" VALUES(6,X'C41C4B8CCE15A435996FEFC0B8096563',NULL);
INSERT INTO "parts" VALUES(7,X'7F0697E165325C4D52F164DC2583B9A7',NULL);
INSERT INTO "parts" VALUES(8,X'651EBB68AB8C2FE0AEB784EB0FDDDB08','.................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................."]');
INSERT INTO "parts" VALUES(9,X'E59D90E07A083A8F89E9CD01CE719FB1',NULL);
INSERT INTO "parts" VALUES(10,X'DDD95D377F9EB42061CCD3DDC5791047',NULL);
INSERT INTO "parts" VALUES(11,X'B5E5F0ED89E7D5284E82DBB314D27FE4',NULL);
INSERT INTO "parts" VALUES(12,X'521D0FFF7C5F9F01BA59D2147989D3BF',NULL);
INSERT INTO "parts" VALUES(13,X'99B1272767CE70E24A7193D1020E0158','"..............................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................');
INSERT INTO "parts" VALUES(14,X'DDABE3C08FCA57BEDAC255DEDC6CCA15','..................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................."');
INSERT INTO "parts" VALUES(15,X'5989773D227C35064534A9CB5BD56742',NULL);
INSERT INTO "parts" VALUES(16,X'5CE78FBF574FE57365FBD31BAC9E26F3','...................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................................."]');
INSERT INTO "parts" VALUES(17,X'DF8B1734F7201330FBF31650982B4713',NULL);
INSERT INTO "parts" VALUES(18,X'88C9B3A1D323396366F24BD4AF0AA96B','{"$records":["tests.events.storage.version_2:Line",[{"article":"article 0 of the spring catalogue","net":"0"},{"article":"article 1 of the spring catalogue","net":"0.25"},{"article":"article 2 of the spring catalogue","net":"0.5"},{"article":"article 3 of the spring catalogue","net":"0.75"},{"article":"article 4 of the spring catalogue","net":"1"},{"article":"article 5 of the spring catalogue","net":"1.25"},{"article":"article 6 of the spring catalogue","net":"1.5"},{"article":"article 7 of the spring catalogue","net":"1.75"},{"article":"article 8 of the spring catalogue","net":"2"},{"article":"article 9 of the spring catalogue","net":"2.25"},{"article":"article 10 of the spring catalogue","net":"2.5"},{"article":"article 11 of the spring catalogue","net":"2.75"},{"article":"article 12 of the spring catalogue","net":"3"},{"article":"article 13 of the spring catalogue","net":"3.25"},{"article":"article 14 of the spring catalogue","net":"3.5"},{"article":"article 15 of the spring catalogue","net":"3.75"},{"article":"article 16 ');
INSERT INTO "parts" VALUES(19,X'EB8C300EAE5E84A9B9374FCCDB502905','of the spring catalogue","net":"4"},{"article":"article 17 of the spring catalogue","net":"4.25"},{"article":"article 18 of the spring catalogue","net":"4.5"},{"article":"article 19 of the spring catalogue","net":"4.75"},{"article":"article 20 of the spring catalogue","net":"5"},{"article":"article 21 of the spring catalogue","net":"5.25"},{"article":"article 22 of the spring catalogue","net":"5.5"},{"article":"article 23 of the spring catalogue","net":"5.75"},{"article":"article 24 of the spring catalogue","net":"6"},{"article":"article 25 of the spring catalogue","net":"6.25"},{"article":"article 26 of the spring catalogue","net":"6.5"},{"article":"article 27 of the spring catalogue","net":"6.75"},{"article":"article 28 of the spring catalogue","net":"7"},{"article":"article 29 of the spring catalogue","net":"7.25"},{"article":"article 30 of the spring catalogue","net":"7.5"},{"article":"article 31 of the spring catalogue","net":"7.75"},{"article":"article 32 of the spring catalogue","net":"8"},{"article":"article 33 of the spring catalogue","net":"8.25"},{"article":"article 34 of the spring catalogue","net":"8.5"},{"article":"article 35 of the spring catalogue","net":"8.75"},{"article":"article 36 of the spring catalogue","net":"9"},{"article":"article 37 of the spring catalogue","net":"9.25"},{"article":"article 38 of the spring catalogue","net":"9.5"},{"article":"article 39 of the spring catalogue","net":"9.75"},{"article":"article 40 of the spring catalogue","net":"10"},{"article":"article 41 of the spring catalogue","net":"10.25"},{"article":"article 42 of the spring catalogue","net":"10.5"},{"article":"article 43 of the spring catalogue","net":"10.75"},{"article":"article 44 of the spring catalogue","net":"11"},{"article":"article 45 of the spring catalogue","net":"11.25"},{"article":"article 46 of the spring catalogue","net":"11.5"},{"article":"article 47 of the spring catalogue","net":"11.75"},{"article":"article 48 of the spring catalogue","net":"12"},{"article":"article 49 of the spring catalogue","net":"12.25"},{"article":"article 50 of the spring catalogue","net":"12.5"},{"article":"article 51 of the spring catalogue","net":"12.75"},{"article":"article 52 of the spring catalogue","net":"13"},{"article":"article 53 of the spring catalogue","net":"13.25"},{"article":"article 54 of the spring catalogue","net":"13.5"},{"article":"article 55 of the spring catalogue","net":"13.75"},{"article":"article 56 of the spring catalogue","net":"14"},{"article":"article 57 of the spring catalogue","net":"14.25"},{"article":"article 58 of the spring catalogue","net":"14.5"},{"article":"article 59 of the spring catalogue","net":"14.75"},{"article":"article 60 of the spring catalogue","net":"15"},{"article":"article 61 of the spring catalogue","net":"15.25"},{"article":"article 62 of the spring catalogue","net":"15.5"},{"article":"article 63 of the spring catalogue","net":"15.75"},{"article":"article 64 of the spring catalogue","net":"16"},{"article":"article 65 of the spring catalogue","net":"16.25"},{"article":"article 66 of the spring catalogue","net":"16.5"},{"article":"article 67 of the spring catalogue","net":"16.75"},{"article":"article 68 of the spring catalogue","net":"17"},{"article":"article 69 of the spring catalogue","net":"17.25"},{"article":"article 70 of the spring catalogue","net":"17.5"},{"article":"article 71 ');
INSERT INTO "parts" VALUES(20,X'A334FE1323D122070D4E970FA3E7970F','of the spring catalogue","net":"17.75"},{"article":"article 72 of the spring catalogue","net":"18"},{"article":"article 73 of the spring catalogue","net":"18.25"},{"article":"article 74 of the spring catalogue","net":"18.5"},{"article":"article 75 of the spring catalogue","net":"18.75"},{"article":"article 76 of the spring catalogue","net":"19"},{"article":"article 77 of the spring catalogue","net":"19.25"},{"article":"article 78 of the spring catalogue","net":"19.5"},{"article":"article 79 of the spring catalogue","net":"19.75"},{"article":"article 80 of the spring catalogue","net":"20"},{"article":"article 81 of the spring catalogue","net":"20.25"},{"article":"article 82 of the spring catalogue","net":"20.5"},{"article":"article 83 of the spring catalogue","net":"20.75"},{"article":"article 84 of the spring catalogue","net":"21"},{"article":"article 85 of the spring catalogue","net":"21.25"},{"article":"article 86 of the spring catalogue","net":"21.5"},{"article":"article 87 of the spring catalogue","net":"21.75"},{"article":"article 88 of the spring catalogue","net":"22"},{"article":"article 89 of the spring catalogue","net":"22.25"},{"article":"article 90 of the spring catalogue","net":"22.5"},{"article":"article 91 of the spring catalogue","net":"22.75"},{"article":"article 92 of the spring catalogue","net":"23"},{"article":"article 93 of the spring catalogue","net":"23.25"},{"article":"article 94 of the spring catalogue","net":"23.5"},{"article":"article 95 of the spring catalogue","net":"23.75"},{"article":"article 96 of the spring catalogue","net":"24"},{"article":"article 97 of the spring catalogue","net":"24.25"},{"article":"article 98 of the spring catalogue","net":"24.5"},{"article":"article 99 of the spring catalogue","net":"24.75"},{"article":"article 100 of the spring catalogue","net":"25"},{"article":"article 101 of the spring catalogue","net":"25.25"},{"article":"article 102 of the spring catalogue","net":"25.5"},{"article":"article 103 of the spring catalogue","net":"25.75"},{"article":"article 104 of the spring catalogue","net":"26"},{"article":"article 105 of the spring catalogue","net":"26.25"},{"article":"article 106 of the spring catalogue","net":"26.5"},{"article":"article 107 of the spring catalogue","net":"26.75"},{"article":"article 108 of the spring catalogue","net":"27"},{"article":"article 109 of the spring catalogue","net":"27.25"},{"article":"article 110 of the spring catalogue","net":"27.5"},{"article":"article 111 of the spring catalogue","net":"27.75"},{"article":"article 112 of the spring catalogue","net":"28"},{"article":"article 113 of the spring catalogue","net":"28.25"},{"article":"article 114 of the spring catalogue","net":"28.5"},{"article":"article 115 of the spring catalogue","net":"28.75"},{"article":"article 116 of the spring catalogue","net":"29"},{"article":"article 117 of the spring catalogue","net":"29.25"},{"article":"article 118 of the spring catalogue","net":"29.5"},{"article":"article 119 of the spring catalogue","net":"29.75"},{"article":"article 120 of the spring catalogue","net":"30"},{"article":"article 121 of the spring catalogue","net":"30.25"},{"article":"article 122 of the spring catalogue","net":"30.5"},{"article":"article 123 of the spring catalogue","net":"30.75"},{"article":"article 124 of the spring catalogue","net":"31"},{"article":"article 125 of the spring catalogue","net":"31.25"},{"article":"article 126 of the spring catalogue","net":"31.5"},{"article":"article 127 of the spring catalogue","net":"31.75"},{"article":"article 128 of the spring catalogue","net":"32"},{"article":"article 129 of the spring catalogue","net":"32.25"},{"article":"article 130 of the spring catalogue","net":"32.5"},{"article":"article 131 of the spring catalogue","net":"32.75"},{"article":"article 132 of the spring catalogue","net":"33"},{"article":"article 133 of the spring catalogue","net":"33.25"},{"article":"article 134 of the spring catalogue","net":"33.5"},{"article":"article 135 of the spring catalogue","net":"33.75"},{"article":"article 136 of the spring catalogue","net":"34"},{"article":"article 137 of the spring catalogue","net":"34.25"},{"article":"article 138 of the spring catalogue","net":"34.5"},{"article":"article 139 of the spring catalogue","net":"34.75"},{"article":"article 140 of the spring catalogue","net":"35');
INSERT INTO "parts" VALUES(21,X'78E62A4A88508CCE4C0CA140F1D6065D','"},{"article":"article 141 of the spring catalogue","net":"35.25"},{"article":"article 142 of the spring catalogue","net":"35.5"},{"article":"article 143 of the spring catalogue","net":"35.75"},{"article":"article 144 of the spring catalogue","net":"36"},{"article":"article 145 of the spring catalogue","net":"36.25"},{"article":"article 146 of the spring catalogue","net":"36.5"},{"article":"article 147 of the spring catalogue","net":"36.75"},{"article":"article 148 of the spring catalogue","net":"37"},{"article":"article 149 of the spring catalogue","net":"37.25"},{"article":"article 150 of the spring catalogue","net":"37.5"},{"article":"article 151 of the spring catalogue","net":"37.75"},{"article":"article 152 of the spring catalogue","net":"38"},{"article":"article 153 of the spring catalogue","net":"38.25"},{"article":"article 154 of the spring catalogue","net":"38.5"},{"article":"article 155 of the spring catalogue","net":"38.75"},{"article":"article 156 of the spring catalogue","net":"39"},{"article":"article 157 of the spring catalogue","net":"39.25"},{"article":"article 158 of the spring catalogue","net":"39.5"},{"article":"article 159 of the spring catalogue","net":"39.75"},{"article":"article 160 of the spring catalogue","net":"40"},{"article":"article 161 of the spring catalogue","net":"40.25"},{"article":"article 162 of the spring catalogue","net":"40.5"},{"article":"article 163 of the spring catalogue","net":"40.75"},{"article":"article 164 of the spring catalogue","net":"41"},{"article":"article 165 of the spring catalogue","net":"41.25"},{"article":"article 166 of the spring catalogue","net":"41.5"},{"article":"article 167 of the spring catalogue","net":"41.75"},{"article":"article 168 of the spring catalogue","net":"42"},{"article":"article 169 of the spring catalogue","net":"42.25"},{"article":"article 170 of the spring catalogue","net":"42.5"},{"article":"article 171 of the spring catalogue","net":"42.75"},{"article":"article 172 of the spring catalogue","net":"43"},{"article":"article 173 of the spring catalogue","net":"43.25"},{"article":"article 174 of the spring catalogue","net":"43.5"},{"article":"article 175 of the spring catalogue","net":"43.75"},{"article":"article 176 of the spring catalogue","net":"44"},{"article":"article 177 of the spring catalogue","net":"44.25"},{"article":"article 178 of the spring catalogue","net":"44.5"},{"article":"article 179 of the spring catalogue","net":"44.75"},{"article":"article 180 of the spring catalogue","net":"45"},{"article":"article 181 of the spring catalogue","net":"45.25"},{"article":"article 182 of the spring catalogue","net":"45.5"},{"article":"article 183 of the spring catalogue","net":"45.75"},{"article":"article 184 of the spring catalogue","net":"46"},{"article":"article 185 of the spring catalogue","net":"46.25"},{"article":"article 186 of the spring catalogue","net":"46.5"},{"article":"article 187 of the spring catalogue","net":"46.75"},{"article":"article 188 of the spring catalogue","net":"47"},{"article":"article 189 of the spring catalogue","net":"47.25"},{"article":"article 190 of the spring catalogue","net":"47.5"},{"article":"article 191 of the spring catalogue","net":"47.75"},{"article":"article 192 of the spring catalogue","net":"48"},{"article":"article 193 of the spring catalogue","net":"48.25"},{"article":"article 194 of the spring catalogue","net":"48.5"},{"article":"article 195 of the spring catalogue","net":"48.75"},{"article":"article 196 of the spring catalogue","net":"49"},{"article":"article 197 of the spring catalogue","net":"49.25"},{"article":"article 198 of the spring catalogue","net":"49.5"},{"article":"article 199 of the spring catalogue","net":"49.75"}],null,{"net":"Decimal"}]}');
INSERT INTO "parts" VALUES(22,X'B32A39712B0B8C7A24D8D607327E4A29',NULL);
INSERT INTO "parts" VALUES(23,X'2A61AA5C9E5F0A881F4BE40EB000DDE4','"},{"article":"article 141 of the spring catalogue","net":"35.25"},{"article":"article 142 of the spring catalogue","net":"35.5"},{"article":"article 143 of the spring catalogue","net":"35.75"},{"article":"article 144 of the spring catalogue","net":"36"},{"article":"article 145 of the spring catalogue","net":"36.25"},{"article":"article 146 of the spring catalogue","net":"36.5"},{"article":"article 147 of the spring catalogue","net":"36.75"},{"article":"article 148 of the spring catalogue","net":"37"},{"article":"article 149 of the spring catalogue","net":"37.25"},{"article":"article 150 of the spring catalogue","net":"37.5"},{"article":"article 151 of the spring catalogue","net":"37.75"},{"article":"article 152 of the spring catalogue","net":"38"},{"article":"article 153 of the spring catalogue","net":"38.25"},{"article":"article 154 of the spring catalogue","net":"38.5"},{"article":"article 155 of the spring catalogue","net":"38.75"},{"article":"article 156 of the spring catalogue","net":"39"},{"article":"article 157 of the spring catalogue","net":"39.25"},{"article":"article 158 of the spring catalogue","net":"39.5"},{"article":"article 159 of the spring catalogue","net":"39.75"},{"article":"article 160 of the spring catalogue","net":"40"},{"article":"article 161 of the spring catalogue","net":"40.25"},{"article":"article 162 of the spring catalogue","net":"40.5"},{"article":"article 163 of the spring catalogue","net":"40.75"},{"article":"article 164 of the spring catalogue","net":"41"},{"article":"article 165 of the spring catalogue","net":"41.25"},{"article":"article 166 of the spring catalogue","net":"41.5"},{"article":"article 167 of the spring catalogue","net":"41.75"},{"article":"article 168 of the spring catalogue","net":"42"},{"article":"article 169 of the spring catalogue","net":"42.25"},{"article":"article 170 of the spring catalogue","net":"42.5"},{"article":"article 171 of the spring catalogue","net":"42.75"},{"article":"article 172 of the spring catalogue","net":"43"},{"article":"article 173 of the spring catalogue","net":"43.25"},{"article":"article 174 of the spring catalogue","net":"43.5"},{"article":"article 175 of the spring catalogue","net":"43.75"},{"article":"article 176 of the spring catalogue","net":"44"},{"article":"article 177 of the spring catalogue","net":"44.25"},{"article":"article 178 of the spring catalogue","net":"44.5"},{"article":"article 179 of the spring catalogue","net":"44.75"},{"article":"article 180 of the spring catalogue","net":"45"},{"article":"article 181 of the spring catalogue","net":"45.25"},{"article":"article 182 of the spring catalogue","net":"45.5"},{"article":"article 183 of the spring catalogue","net":"45.75"},{"article":"article 184 of the spring catalogue","net":"46"},{"article":"article 185 of the spring catalogue","net":"46.25"},{"article":"article 186 of the spring catalogue","net":"46.5"},{"article":"article 187 of the spring catalogue","net":"46.75"},{"article":"article 188 of the spring catalogue","net":"47"},{"article":"article 189 of the spring catalogue","net":"47.25"},{"article":"article 190 of the spring catalogue","net":"47.5"},{"article":"article 191 of the spring catalogue","net":"47.75"},{"article":"article 192 of the spring catalogue","net":"48"},{"article":"article 193 of the spring catalogue","net":"48.25"},{"article":"article 194 of the spring catalogue","net":"48.5"},{"article":"article 195 of the spring catalogue","net":"48.75"},{"article":"article 196 of the spring catalogue","net":"49"},{"article":"article 197 of the spring catalogue","net":"49.25"},{"article":"article 198 of the spring catalogue","net":"49.5"},{"article":"article 199 of the spring catalogue","net":"49.75"},{"article":"article 200 of the spring catalogue","net":"50"}],null,{"net":"Decimal"}]}');
INSERT INTO "parts" VALUES(24,X'E728A7182BEA5E3377F0CD7D7B96B71B',NULL);
CREATE TABLE past_attempts (
            actor TEXT, part INT, seq INT, path TEXT, name TEXT, attempt INT, outcome TEXT,
            started_at INT, ended_at INT, error TEXT, traceback TEXT, PRIMARY KEY (actor, part, seq)
        ) WITHOUT ROWID;
INSERT INTO "past_attempts" VALUES('3364hha0v2p8',0,387,'0.0','upload',1,'interrupted',1893456258000000,1893456259000000,'the runtime closed while it ran','');
INSERT INTO "past_attempts" VALUES('3364hha0v2pa',0,161,'0.0','flaky',1,'failed',1893456258000000,1893456258000000,'ConnectionError: not yet','Traceback (most recent call last):
  File "calls.py", line 84, in perform
    result = attempt.begin()
             ^^^^^^^^^^^^^^^
  File "calls.py", line 146, in begin
    return self._drained(self._ready())
                         ^^^^^^^^^^^^^
  File "version_1.py", line 69, in flaky
    raise ConnectionError("not yet")
ConnectionError: not yet
');
INSERT INTO "past_attempts" VALUES('3364hha0v2pp',0,389,'0.2.0.0','release',1,'interrupted',1893456258000000,1893456259000000,'the runtime closed while it ran','');
CREATE TABLE pruned_actors (actor TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE queued_items (actor TEXT, lot INT, items TEXT, PRIMARY KEY (actor, lot));
INSERT INTO "queued_items" VALUES('3364hha0v2ph',0,'["\"ann\"","\"bo\"","\"cy\""]');
INSERT INTO "queued_items" VALUES('3364hha0v2pn',0,'["{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}","{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}"]');
INSERT INTO "queued_items" VALUES('3364hha0v2pn',1,'["{\"$parts\": \"9fef8a1b4035317ff7b2135b4b75965d\"}"]');
INSERT INTO "queued_items" VALUES('3364hha0v2pt',0,'["0","3600"]');
INSERT INTO "queued_items" VALUES('3364hha0v2q5',0,'["0","\"never\"","0","0","3600","0"]');
INSERT INTO "queued_items" VALUES('3364hha0v2q7',0,'["{\"number\":1,\"nap\":0}","{\"number\":2,\"nap\":0}","{\"number\":3,\"nap\":0}","{\"number\":4,\"nap\":0}","{\"number\":5,\"nap\":3600}"]');
INSERT INTO "queued_items" VALUES('3364hha0v2qa',0,'["0","3600"]');
CREATE TABLE schedules (
            id TEXT PRIMARY KEY, next_round_at INT, requests TEXT, succeeded_at INT
        ) WITHOUT ROWID;
INSERT INTO "schedules" VALUES('3364hha0v2q2',1893538800000000,'[{"start":1893452400000000,"end":1893456000000000,"on_tick":true}]',0);
INSERT INTO "schedules" VALUES('pv33c9km1amj',NULL,'',1893456007000000);
CREATE TABLE slots (
            actor TEXT, path TEXT, name TEXT, key TEXT, run_id TEXT, hold TEXT,
            PRIMARY KEY (actor, path, name, key)
        ) WITHOUT ROWID;
INSERT INTO "slots" VALUES('3364hha0v2p8','0.0','link','','3364hha0v2p8','attempt');
INSERT INTO "slots" VALUES('3364hha0v2px','','one each','c7','3364hha0v2px','group');
CREATE TABLE step_progress (
        actor TEXT, path TEXT, attempt INT, share REAL, words TEXT, PRIMARY KEY (actor, path)
    ) WITHOUT ROWID;
INSERT INTO "step_progress" VALUES('3364hha0v2p8','0.0',1,0.25,'1 of 4, files');
CREATE TABLE subscribers (name TEXT PRIMARY KEY, heard INT) WITHOUT ROWID;
INSERT INTO "subscribers" VALUES('alerts',84);
CREATE TABLE tallies (
            actor TEXT, seq INT, executed INT, succeeded INT, failed INT, aborted INT, ahead INT,
            PRIMARY KEY (actor, seq)
        ) WITHOUT ROWID;
CREATE TABLE tasks (task TEXT PRIMARY KEY, plan TEXT) WITHOUT ROWID;
INSERT INTO "tasks" VALUES('behind_a_limit','plan:1829319d93a1d6c9a13ce373');
INSERT INTO "tasks" VALUES('by_customer','plan:5c5b152d6d590a66377a002a');
INSERT INTO "tasks" VALUES('counter','plan:72d93c9052b9dda9db28b716');
INSERT INTO "tasks" VALUES('declared','plan:1cf10c3c3e0bd45360deab51');
INSERT INTO "tasks" VALUES('declined','plan:c99bd0c0a7cf2d1a16ba55e5');
INSERT INTO "tasks" VALUES('faulty','plan:8db431dd019fcce79fe555d2');
INSERT INTO "tasks" VALUES('half_done','plan:3a9392f761fea99bd9dd0a17');
INSERT INTO "tasks" VALUES('half_paid','plan:e394a67fb46255cc2a078e6c');
INSERT INTO "tasks" VALUES('in_backoff','plan:05750335a4c20a6ec807d598');
INSERT INTO "tasks" VALUES('in_batch','plan:7d1e3d5a422840879fe3ea9e');
INSERT INTO "tasks" VALUES('in_child','plan:4db9be0fa64669279f06801f');
INSERT INTO "tasks" VALUES('in_graph','plan:ab70bca21c1c8c73a0973d60');
INSERT INTO "tasks" VALUES('in_loop','plan:a25b4865992fa9c92147c148');
INSERT INTO "tasks" VALUES('in_race','plan:355f485ad4cc86d4688aad1d');
INSERT INTO "tasks" VALUES('in_step','plan:eda929f9fb540e8480039eaa');
INSERT INTO "tasks" VALUES('joined','plan:29b800451eb9d91b95c91ab3');
INSERT INTO "tasks" VALUES('large','plan:381b414a44e3ac92b8dee39f');
INSERT INTO "tasks" VALUES('late','plan:398b8bba0538f320dde599d1');
INSERT INTO "tasks" VALUES('leaf','plan:01f7b1eea1011ed6dec692b2');
INSERT INTO "tasks" VALUES('long_batch','plan:27ae90f90e09caecbbcca794');
INSERT INTO "tasks" VALUES('napper','plan:6b50d0a704542ca5700f21b5');
INSERT INTO "tasks" VALUES('night','plan:52056a947361b4f7145f0e06');
INSERT INTO "tasks" VALUES('nightly','plan:ef6805d99eaa6f0cc7407f08');
INSERT INTO "tasks" VALUES('paused','plan:f47373792ffb6587180f64a3');
INSERT INTO "tasks" VALUES('restarted','plan:5264e02ee93374263ad8b55d');
INSERT INTO "tasks" VALUES('restarted_batch','plan:c7ffdc841540e0846dea055e');
INSERT INTO "tasks" VALUES('timed_out','plan:57ee894b0b0f4f42f4490f9d');
INSERT INTO "tasks" VALUES('undoing','plan:9991412f9954504365947837');
INSERT INTO "tasks" VALUES('wide','plan:c4063933a65c202bf89a425e');
CREATE TABLE unheard (seq INTEGER PRIMARY KEY, at INT, actor TEXT);
INSERT INTO "unheard" VALUES(98,1893456258000000,'9rkzfskqgeek');
INSERT INTO "unheard" VALUES(357,1893456259000000,'3364hha0v2pr');
INSERT INTO "unheard" VALUES(370,1893456259000000,'3364hha0v2pt');
INSERT INTO "unheard" VALUES(373,1893456259000000,'3364hha0v2ps');
CREATE TABLE value_uses (
        id INTEGER PRIMARY KEY, hash TEXT NOT NULL, seq INT NOT NULL, size INT NOT NULL,
        part INT NOT NULL, UNIQUE (hash, seq)
    );
INSERT INTO "value_uses" VALUES(1,'91f577b5c69e8629adc30cc12d43575a',195,540772,10);
INSERT INTO "value_uses" VALUES(2,'2bf1d9150a4413fa62d36fe93b67170c',197,524385,12);
INSERT INTO "value_uses" VALUES(34,'9fef8a1b4035317ff7b2135b4b75965d',197,16386,15);
INSERT INTO "value_uses" VALUES(35,'d050f72ebe263dd86775056e9d30cc1b',208,16388,17);
INSERT INTO "value_uses" VALUES(36,'9fef8a1b4035317ff7b2135b4b75965d',208,16386,15);
INSERT INTO "value_uses" VALUES(37,'4ae31de50bced4d285b9e4def68ac8b1',258,12527,22);
INSERT INTO "value_uses" VALUES(38,'d4934477b79f6d9172f6cc2f0bb9bb7b',266,12588,24);
CREATE TABLE waits (
            actor TEXT, path TEXT, run_id TEXT, seq INT, name TEXT, kind TEXT, wait TEXT,
            detail TEXT, due INT, child TEXT, attempts INT, started_at INT, since INT,
            choice INT, limits TEXT, PRIMARY KEY (actor, path)
        ) WITHOUT ROWID;
INSERT INTO "waits" VALUES('3364hha0v2p8','0.0','3364hha0v2p8',148,'upload','step','step','',NULL,'',2,1893456258000000,1893456259000000,-1,'[["link",""]]');
INSERT INTO "waits" VALUES('3364hha0v2p9','0.0','3364hha0v2p9',151,'double','step','limit','[["link",""]] 0',NULL,'',0,0,1893456258000000,-1,'[["link",""]]');
INSERT INTO "waits" VALUES('3364hha0v2pa','0.0','3364hha0v2pa',154,'flaky','step','retry','',1893459858000000,'',1,1893456258000000,1893456258000000,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pb','0.0','3364hha0v2pb',158,'napper','child','actor','',NULL,'3364hha0v2pc',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pc','0.0','3364hha0v2pc',160,'sleep','sleep','timer','',1893459858000000,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pd','0.0','3364hha0v2pd',164,'napper','child','actor','',NULL,'3364hha0v2pc',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pe','0.0','3364hha0v2pe',168,'subtask','subtask','actor','',NULL,'3364hha0v2pf',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pf','','3364hha0v2pe',185,'','subtask_loop','timer','',1893459858000000,'',0,0,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pg','0.0','3364hha0v2pg',174,'reply','run_tasks','actor','',NULL,'3364hha0v2ph',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2ph','0.0','3364hha0v2pg',177,'reply','wait_for','signal','3364hha0v2pg reply
ann',NULL,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2ph','2.0','3364hha0v2pg',232,'reply','wait_for','signal','3364hha0v2pg reply
cy',NULL,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pj','0.1','3364hha0v2pj',196,'length','run_tasks','actor','',NULL,'3364hha0v2pn',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pk','','3364hha0v2pk',191,'','task_run','timer','',1893488658000000,'',0,0,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pk','0.0','3364hha0v2pk',192,'graph','graph','nodes','',NULL,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pk','0.0.0.0','3364hha0v2pk',193,'number','wait_for','signal','3364hha0v2pk number
',NULL,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pm','0.0','3364hha0v2pm',201,'parallel','parallel','nodes','',NULL,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pm','0.0.0.1','3364hha0v2pm',226,'sleep','sleep','timer','',1893463458000000,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pm','0.0.1.0','3364hha0v2pm',203,'sleep','sleep','timer','',1893459858000000,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pn','0.0','3364hha0v2pj',210,'length','step','limit','[["link",""]] 0',NULL,'',0,0,1893456258000000,-1,'[["link",""]]');
INSERT INTO "waits" VALUES('3364hha0v2pp','0.2','3364hha0v2pp',219,'undo','undo','nodes','',NULL,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pp','0.2.0.0','3364hha0v2pp',220,'release','step','step','',NULL,'',2,1893456258000000,1893456259000000,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pq','0.1','3364hha0v2pq',353,'double','step','pause','',NULL,'',0,0,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pv','0.2','3364hha0v2pv',267,'go','wait_for','signal','3364hha0v2pv go
',NULL,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2pw','0.0','3364hha0v2pw',262,'approved','wait_for','signal','3364hha0v2pw approved
',NULL,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2px','0.0','3364hha0v2px',270,'sleep','sleep','timer','',1893459858000000,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2py','','3364hha0v2py',272,'','task_run','limit','[["one each","c7"]] 5',NULL,'',0,0,1893456258000000,-1,'[["one each","c7"]]');
INSERT INTO "waits" VALUES('3364hha0v2pz','','3364hha0v2pz',274,'','task_run','timer','debounced',1893459858000000,'',0,0,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2q1','0.0','3364hha0v2q1',277,'polling','polling','actor','',NULL,'3364hha0v2q2',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2q2','1.0','3364hha0v2q1',283,'night','child','actor','',NULL,'3364hha0v2q3',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2q3','0.0','3364hha0v2q3',285,'sleep','sleep','timer','',1893459858000000,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2q4','0.0','3364hha0v2q4',288,'sleep','run_tasks','actor','',NULL,'3364hha0v2q5',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2q5','4.0','3364hha0v2q4',308,'sleep','sleep','timer','',1893459858000000,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2q6','0.0','3364hha0v2q6',311,'pay','run_tasks','actor','',NULL,'3364hha0v2q7',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2q7','4.0','3364hha0v2q6',348,'pay','component','nodes','',NULL,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2q7','4.0.0.1','3364hha0v2q6',351,'sleep','sleep','timer','',1893459858000000,'',0,1893456258000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2q8','0.1','3364hha0v2q8',363,'sleep','sleep','timer','',1893459859000000,'',0,1893456259000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2q9','0.0','3364hha0v2q9',377,'nap','run_tasks','actor','',NULL,'3364hha0v2qa',0,1893456259000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2qa','1.0','3364hha0v2q9',383,'nap','component','nodes','',NULL,'',0,1893456259000000,0,-1,'');
INSERT INTO "waits" VALUES('3364hha0v2qa','1.0.0.1','3364hha0v2q9',386,'sleep','sleep','timer','',1893459859000000,'',0,1893456259000000,0,-1,'');
INSERT INTO "waits" VALUES('z17x4nshsfc0','0.0','z17x4nshsfc0',396,'parallel','parallel','turn','',1893456600000000,'',0,1893456600000000,0,-1,'');
INSERT INTO "waits" VALUES('z17x4nshsfc0','0.0.0.0','z17x4nshsfc0',397,'sleep','sleep','timer','',1893456601000000,'',0,1893456600000000,0,-1,'');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX "events_by_actor"
    ON "events" ("actor");
CREATE INDEX part_links_by_part ON part_links (part);
CREATE INDEX value_uses_by_part ON value_uses (part);
CREATE INDEX log_chunks_by_attempt ON log_chunks (actor, part, path, attempt, first);
CREATE INDEX lifecycles_by_status ON lifecycles (listing, status, listed_at, seq)
            WHERE listing IS NOT NULL;
CREATE INDEX lifecycles_by_task ON lifecycles (listing, task, status, listed_at, seq)
            WHERE listing IS NOT NULL;
CREATE INDEX lifecycles_by_parent ON lifecycles (parent_id, listed_at, seq)
            WHERE parent_id IS NOT NULL AND listing IS NOT NULL;
CREATE INDEX lifecycles_listed_by_key ON lifecycles (key, listed_at, seq)
            WHERE key IS NOT NULL;
CREATE INDEX lifecycles_long ON lifecycles (ended_at, listed_at) WHERE ended_at - listed_at > 60000000;
CREATE INDEX lifecycles_by_run ON lifecycles (run_id, kind) WHERE run_id != id;
CREATE INDEX lifecycles_by_group ON lifecycles (retention_group, run_id)
            WHERE retention_group != id;
CREATE INDEX lifecycles_by_key ON lifecycles (task, key, seq) WHERE key IS NOT NULL;
CREATE INDEX lifecycles_open_by_key ON lifecycles (task, key, seq)
            WHERE key IS NOT NULL AND ended_at IS NULL;
CREATE INDEX lifecycles_by_fingerprint ON lifecycles (task, fingerprint, seq)
            WHERE fingerprint IS NOT NULL;
CREATE INDEX lifecycles_by_restart ON lifecycles (restart_of)
            WHERE restart_of IS NOT NULL;
CREATE INDEX waits_in_line ON waits (wait, detail, seq);
CREATE INDEX waits_by_due ON waits (due, seq) WHERE due IS NOT NULL;
CREATE INDEX waits_that_block ON waits (run_id)
            WHERE wait = 'code' OR wait = 'crash' OR wait = 'fault';
CREATE INDEX unsuccessful_items ON ended_items (actor, status, number)
            WHERE status != 'SUCCEEDED';
CREATE INDEX slots_by_allowance ON slots (name, key);
CREATE INDEX limit_starts_by_time ON limit_starts (name, key, at);
CREATE INDEX lines_by_gate ON lines (gate, priority DESC, seq);
CREATE INDEX lines_by_due ON lines (due, priority DESC, seq) WHERE due IS NOT NULL;
CREATE INDEX commands_by_run ON commands (run_id, sent_at);
CREATE INDEX unheard_by_actor ON unheard (actor);
CREATE VIEW entries AS SELECT
    l.id, iif(l.kind = 'task_run', 'run', l.kind) AS kind, l.task, l.release,
    iif(l.listing IS NULL AND l.ended_at IS NULL AND (SELECT pauses > 0 FROM lifecycles WHERE id = l.run_id), 'PAUSED', l.status) AS status, l.parent_id,
    l.principal, strftime('%Y-%m-%dT%H:%M:%S', l.started_at / 1000000, 'unixepoch') || printf('.%06dZ', l.started_at % 1000000) AS started_at, strftime('%Y-%m-%dT%H:%M:%S', l.ended_at / 1000000, 'unixepoch') || printf('.%06dZ', l.ended_at % 1000000) AS ended_at,
    CASE
    WHEN l.ended_at IS NOT NULL THEN NULL
    ELSE coalesce(iif(l.status IN ('BLOCKED', 'POLLING'), (
    WITH RECURSIVE awaited (actor) AS (
        SELECT l.run_id UNION SELECT child FROM awaited JOIN waits USING (actor) WHERE child != ''
    )
    SELECT CASE w.wait 
    WHEN 'code' THEN 'missing code: ' || w.detail
    WHEN 'crash' THEN 'resume: the process keeps dying while ' || w.kind || ' ''' || w.name || '''' || ' runs'
    WHEN 'fault' THEN iif(w.detail GLOB 'DoesNotFit: *',
        'room: ' || substr(w.detail, 13), 'repair, then resume: ' || w.detail) END
        || iif(w.run_id = l.run_id, '', ' (run ' || w.run_id || ' is BLOCKED)')
    FROM awaited CROSS JOIN waits w INDEXED BY waits_that_block
    WHERE w.run_id = awaited.actor AND (wait = 'code' OR wait = 'crash' OR wait = 'fault') LIMIT 1
), NULL), (
        WITH RECURSIVE chain (depth, words, child) AS (
            SELECT 0, NULL, l.actor
            UNION ALL
            SELECT depth + 1, coalesce(words || ' > ', '') || coalesce((
    SELECT iif(kind = 'undo', 'undoing: ', 'cleaning up: ') FROM waits
    WHERE actor = w.actor AND path BETWEEN CAST(w.path AS INT) || '.' AND w.path
        AND kind IN ('undo', 'always') AND w.path || '.' GLOB path || '.*'
), '') || iif(w.wait != 'signal', '', coalesce((
    SELECT group_concat('the signal ''' || name || ''', ', '') FROM (
        SELECT name FROM (
            SELECT name, wait, path FROM waits
            WHERE actor = w.actor AND path >= CAST(w.path AS INT) || '.' AND path < w.path
            ORDER BY path DESC LIMIT 4
        ) WHERE wait = 'signal' AND name != w.name GROUP BY name ORDER BY min(path)
    )
), ''))
                || CASE w.wait
    WHEN 'step' THEN w.kind || ' ''' || w.name || '''' || ' is running'
        || coalesce((SELECT ': ' || nullif(words, '') FROM step_progress p
    WHERE p.actor = w.actor AND p.path = w.path AND p.attempt = w.attempts AND w.wait = 'step'), '')
    WHEN 'nodes' THEN 'the nodes inside it' || coalesce(', until ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000), '')
    WHEN 'turn' THEN 'a timer: ' || w.kind || ' ''' || w.name || '''' || ' begins more branches at ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000)
    WHEN 'actor' THEN
        iif(w.path = '', 'the polling run that it replaces', w.kind || ' ''' || w.name || '''') || ' (' || w.child || ')'
        || coalesce(', until ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000), '')
    WHEN 'timer' THEN 'a timer: ' || CASE w.kind
        WHEN 'task_run' THEN
            iif(w.detail = 'debounced', 'unless another start comes under its key, ', '')
            || 'it starts'
        WHEN 'polling_loop' THEN 'the next round is'
        WHEN 'subtask_loop' THEN coalesce((
    SELECT 'pass ' || c.total || iif(c.last, ' of ' || c.last, '') || coalesce((
        SELECT ' failed (' || name || ': ' || substr(iif(instr(error, 'Aborted: it was aborted'), replace(error, 'Aborted: it was aborted', 'Aborted: ' || 'from outside this run'), error), 1, 300) || ')'
        FROM ended_nodes n
        WHERE n.actor = c.id AND part = c.total AND status = 'FAILED' ORDER BY seq DESC LIMIT 1
    ), ' has ended') || '; ' FROM counts c WHERE c.id = w.actor AND c.total
), '') || 'the loop goes on'
        WHEN 'run_tasks' THEN iif((SELECT executed FROM counts WHERE id = w.actor),
            'the next item starts', 'the batch goes on preparing its items')
        ELSE w.kind || ' ''' || w.name || '''' || ' ends' END || ' at ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000)
    WHEN 'signal' THEN 'the signal ''' || w.name || ''''
        || coalesce(' for ''' || nullif(substr(w.detail, length(w.run_id) + length(w.name) + 3), '') || '''', '') || coalesce(', until ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000), '')
    WHEN 'retry' THEN 'a timer: ' || w.kind || ' ''' || w.name || '''' || ' is tried again at ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000)
    WHEN 'limit' THEN coalesce((
    SELECT iif(name = '',
        'a timer: the ' || iif(w.path = '', 'next item starts', 'rate limit holds ' || w.kind || ' ''' || w.name || '''')
            || coalesce(iif(w.path = '', ' at ', ' until ') || strftime('%Y-%m-%dT%H:%M:%S', opens / 1000000, 'unixepoch') || printf('.%06dZ', opens % 1000000), ''),
        'the limit ''' || name || '''' || iif(key = '', '', ' for ''' || key || '''') || CASE
            WHEN NOT is_known THEN ''
            WHEN at_once = 0 THEN ', which is set to 0'
            WHEN is_full THEN coalesce(', which ' || holder || ' holds', '')
            WHEN opens THEN ', whose rate allows the next start at ' || strftime('%Y-%m-%dT%H:%M:%S', opens / 1000000, 'unixepoch') || printf('.%06dZ', opens % 1000000)
            ELSE ', for which others are ahead'
        END
    ) FROM (
        SELECT a.name, a.key, coalesce(s.set_at_once, s.at_once) AS at_once, coalesce(a.held >= coalesce(s.set_at_once, s.at_once), 0) AS is_full,
            s.name IS NOT NULL AS is_known,
            (SELECT nullif(due, 0) FROM lines WHERE gate = (SELECT gate FROM lines WHERE id = w.detail)
    ORDER BY priority DESC, seq LIMIT 1) AS opens, (SELECT cause FROM lines WHERE gate = (SELECT gate FROM lines WHERE id = w.detail)
    ORDER BY priority DESC, seq LIMIT 1) AS cause,
            (SELECT iif(hold = 'given_up', 'an abandoned attempt of run ', 'run ') || run_id
                FROM slots WHERE name = a.name AND key = a.key LIMIT 1) AS holder
        FROM json_each(w.limits) claim CROSS JOIN allowances a ON a.name = json_extract(claim.value, '$[0]') AND a.key = json_extract(claim.value, '$[1]')
        LEFT JOIN limit_settings s ON s.name = a.name AND s.batch = ''
    ) ORDER BY is_full DESC, at_once IS 0 DESC, name = cause DESC LIMIT 1
), 'a limit')
    WHEN 'worker' THEN iif(w.detail = 'alone' OR w.detail GLOB 'among *',
        'other suspects to end: ' || w.kind || ' ''' || w.name || '''' || ' was running at several crashes, as they were',
        'a free worker for ' || w.kind || ' ''' || w.name || '''')
    WHEN 'attempt' THEN
        iif(w.detail = '', 'the abandoned attempt of ' || w.kind || ' ''' || w.name || '''', 'an abandoned attempt')
        || ', which is still running' || coalesce(', until ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000), '')
    WHEN 'pause' THEN 'resume: ' || iif(w.path = '', 'the run', w.kind || ' ''' || w.name || '''') || ' is paused'
    
    WHEN 'code' THEN 'missing code: ' || w.detail
    WHEN 'crash' THEN 'resume: the process keeps dying while ' || w.kind || ' ''' || w.name || '''' || ' runs'
    WHEN 'fault' THEN iif(w.detail GLOB 'DoesNotFit: *',
        'room: ' || substr(w.detail, 13), 'repair, then resume: ' || w.detail)
END, w.child
            FROM chain CROSS JOIN waits w ON w.actor = chain.child AND w.path = (
                SELECT path FROM waits WHERE actor = chain.child AND wait != 'nodes'
                ORDER BY path DESC LIMIT 1
            )
            WHERE depth < 20
        )
        SELECT words FROM chain ORDER BY depth DESC LIMIT 1
    ))
END AS waiting_on, iif(instr(l.error, 'Aborted: it was aborted'), replace(l.error, 'Aborted: it was aborted', 'Aborted: ' || iif(l.status = 'ABORTED', iif(l.within = '', 'by a command', coalesce((
    SELECT CASE
        WHEN n.status = 'ABORTED'
            THEN iif(l.id = l.run_id, 'by its parent ', 'with ') || l.parent_id
        WHEN n.error GLOB 'TimeoutError*' THEN 'at its timeout'
        ELSE 'by a command'
    END FROM ended_nodes n WHERE n.actor = substr(l.within, 1, instr(l.within, '.') - 1)
        AND n.part = CAST(substr(l.within, instr(l.within, '.') + 1) AS INT) AND n.child = l.id
), 'from outside')) || iif(l.started_at IS NULL, ', before it began', coalesce((
    SELECT ', at ' || kind || ' ''' || name || '''' FROM ended_nodes
    WHERE actor = l.id AND l.id = l.run_id AND status = 'ABORTED'
    ORDER BY part DESC, seq DESC LIMIT 1
), '')), 'from outside this run')), l.error) AS error, l.run_id, l.key,
    iif(l.id = l.run_id, priority, (SELECT priority FROM lifecycles WHERE id = l.run_id)) AS priority, l.restart_of,
    (SELECT id FROM lifecycles WHERE restart_of = l.id) AS restarted_as,
    coalesce(c.executed + c.ahead, 0) AS executed, coalesce(c.succeeded + c.ahead, 0) AS succeeded,
    coalesce(c.failed, 0) AS failed, coalesce(c.aborted, 0) AS aborted,
    coalesce(c.total, 0) AS total, coalesce(c.kept, 0) AS kept,
    iif(l.kind = 'run_tasks' AND l.listing IS NULL AND l.ended_at IS NULL AND (SELECT pauses > 0 FROM lifecycles WHERE id = l.run_id),
        c.executed - c.succeeded - c.failed - c.aborted - (
        WITH RECURSIVE inside (part, wait, child) AS (
            SELECT CAST(path AS INT), wait, child FROM waits WHERE actor = l.id 
            UNION SELECT part, w.wait, w.child FROM inside JOIN waits w ON w.actor = inside.child
        ) SELECT count(DISTINCT part) FROM inside WHERE wait = 'step'
    ), 0) AS paused,
    l.ended_at IS NULL AND l.stopping AS stopping,
    iif(l.ended_at IS NULL, iif(l.id = l.run_id, iif(paused_by = '', '[]', '["' || replace(paused_by, ' ', '","') || '"]'), (SELECT iif(paused_by = '', '[]', '["' || replace(paused_by, ' ', '","') || '"]') FROM lifecycles WHERE id = l.run_id)), '[]') AS paused_by,
    strftime('%Y-%m-%dT%H:%M:%S', nullif(l.tick, 0) / 1000000, 'unixepoch') || printf('.%06dZ', nullif(l.tick, 0) % 1000000) AS tick, nullif(l.cause, '') AS cause,
    coalesce(nullif(iif(l.id = l.run_id, labels, (SELECT labels FROM lifecycles WHERE id = l.run_id)), ''), '{}') AS labels,
    l.listed_at || '.' || l.seq AS cursor, l.listing,
    l.started_at AS started_at_us, l.ended_at AS ended_at_us, nullif(l.tick, 0) AS tick_us
FROM lifecycles l LEFT JOIN counts c ON c.id = l.id;
CREATE VIEW execution_history AS
    SELECT id, kind, task, release, status, parent_id, principal, started_at, ended_at, waiting_on, error, run_id, key, priority, restart_of, restarted_as, executed, succeeded, failed, aborted, total, kept, paused, stopping, paused_by, tick, cause, labels, cursor FROM entries WHERE listing IN ('root', 'child');
CREATE VIEW execution_summary AS SELECT
        l.id, iif(l.kind = 'task_run', 'run', 'polling') AS kind, l.run_id, l.task, l.status,
        coalesce(c.executed + c.ahead, 0) AS executed,
        coalesce(c.succeeded + c.ahead, 0) AS succeeded,
        coalesce(c.failed, 0) AS failed, coalesce(c.aborted, 0) AS aborted,
        strftime('%Y-%m-%dT%H:%M:%S', l.started_at / 1000000, 'unixepoch') || printf('.%06dZ', l.started_at % 1000000) AS started_at, strftime('%Y-%m-%dT%H:%M:%S', l.ended_at / 1000000, 'unixepoch') || printf('.%06dZ', l.ended_at % 1000000) AS ended_at,
        iif(l.ended_at IS NULL, NULL, (
    SELECT iif(instr(l.error, 'Aborted: it was aborted'), replace(l.error, 'Aborted: it was aborted', 'Aborted: ' || iif(l.status = 'ABORTED', iif(l.within = '', 'by a command', coalesce((
    SELECT CASE
        WHEN n.status = 'ABORTED'
            THEN iif(l.id = l.run_id, 'by its parent ', 'with ') || l.parent_id
        WHEN n.error GLOB 'TimeoutError*' THEN 'at its timeout'
        ELSE 'by a command'
    END FROM ended_nodes n WHERE n.actor = substr(l.within, 1, instr(l.within, '.') - 1)
        AND n.part = CAST(substr(l.within, instr(l.within, '.') + 1) AS INT) AND n.child = l.id
), 'from outside')) || iif(l.started_at IS NULL, ', before it began', coalesce((
    SELECT ', at ' || kind || ' ''' || name || '''' FROM ended_nodes
    WHERE actor = l.id AND l.id = l.run_id AND status = 'ABORTED'
    ORDER BY part DESC, seq DESC LIMIT 1
), '')), 'from outside this run')), l.error)
    FROM (SELECT iif(l.status = 'ABORTED' AND run.status = 'ABORTED', run.id, l.id) AS id)
    CROSS JOIN lifecycles l USING (id)
)) AS reason, run.key,
        run.phase = 'POLLING' AS polls, l.listed_at || '.' || l.seq AS cursor
    FROM lifecycles l LEFT JOIN lifecycles run ON run.id = l.run_id
        LEFT JOIN counts c ON c.id = l.id
    WHERE l.listing IN ('root', 'polling');
CREATE VIEW items AS SELECT
        q.actor || '.' || q.number AS id, q.actor AS batch_id, q.number AS "index",
        iif(substr(q.item, 1, 12) = '{"$parts": "', coalesce((
        WITH RECURSIVE tree (part, size, level, position, path) AS (
            SELECT * FROM (
                SELECT part, size, 0, 0 AS position, ' ' FROM value_uses
                WHERE hash = substr(q.item, 13, 32) ORDER BY seq DESC LIMIT 1
            )
            UNION ALL
            SELECT link.part, size, level + 1, link.position, path || link.parent || ' '
            FROM tree CROSS JOIN part_links link ON link.parent = tree.part
            WHERE NOT instr(path, ' ' || link.parent || ' ') ORDER BY 3 DESC, 4
        )
        SELECT iif(sum(length(CAST(text AS BLOB))) = size, group_concat(text, ''), NULL)
        FROM tree CROSS JOIN parts ON parts.id = tree.part
    ), 'lost'), q.item) AS item,
        coalesce(e.status, CASE
            WHEN q.number >= c.executed THEN iif(l.ended_at IS NULL, 'SCHEDULED', 'SKIPPED')
            WHEN l.ended_at IS NOT NULL THEN 'ABORTED'
            WHEN (SELECT pauses > 0 FROM lifecycles WHERE id = l.run_id) AND NOT (
        WITH RECURSIVE inside (part, wait, child) AS (
            SELECT CAST(path AS INT), wait, child FROM waits WHERE actor = q.actor AND path >= q.number || '.' AND path < q.number || '/'
            UNION SELECT part, w.wait, w.child FROM inside JOIN waits w ON w.actor = inside.child
        ) SELECT count(DISTINCT part) FROM inside WHERE wait = 'step'
    ) THEN 'PAUSED'
            ELSE 'RUNNING'
        END) AS status,
        coalesce(iif(substr(e.value, 1, 12) = '{"$parts": "', coalesce((
        WITH RECURSIVE tree (part, size, level, position, path) AS (
            SELECT * FROM (
                SELECT part, size, 0, 0 AS position, ' ' FROM value_uses
                WHERE hash = substr(e.value, 13, 32) ORDER BY seq DESC LIMIT 1
            )
            UNION ALL
            SELECT link.part, size, level + 1, link.position, path || link.parent || ' '
            FROM tree CROSS JOIN part_links link ON link.parent = tree.part
            WHERE NOT instr(path, ' ' || link.parent || ' ') ORDER BY 3 DESC, 4
        )
        SELECT iif(sum(length(CAST(text AS BLOB))) = size, group_concat(text, ''), NULL)
        FROM tree CROSS JOIN parts ON parts.id = tree.part
    ), 'lost'), e.value), 'null') AS value,
        nullif(iif(instr(e.error, 'Aborted: it was aborted'), replace(e.error, 'Aborted: it was aborted', 'Aborted: ' || iif(e.status = 'ABORTED', 'with its batch', 'from outside this run')), e.error), '') AS error, coalesce(e.kept, 0) AS kept, q.lot,
        CAST(q.number AS TEXT) AS cursor
    FROM (
        SELECT actor, lot, lot * 32 + key AS number, value AS item
        FROM queued_items, json_each(iif(substr(items, 1, 12) = '{"$parts": "', coalesce((
        WITH RECURSIVE tree (part, size, level, position, path) AS (
            SELECT * FROM (
                SELECT part, size, 0, 0 AS position, ' ' FROM value_uses
                WHERE hash = substr(items, 13, 32) ORDER BY seq DESC LIMIT 1
            )
            UNION ALL
            SELECT link.part, size, level + 1, link.position, path || link.parent || ' '
            FROM tree CROSS JOIN part_links link ON link.parent = tree.part
            WHERE NOT instr(path, ' ' || link.parent || ' ') ORDER BY 3 DESC, 4
        )
        SELECT iif(sum(length(CAST(text AS BLOB))) = size, group_concat(text, ''), NULL)
        FROM tree CROSS JOIN parts ON parts.id = tree.part
    ), 'lost'), items))
    ) q
        LEFT JOIN ended_items e ON e.actor = q.actor AND e.number = q.number
        LEFT JOIN counts c ON c.id = q.actor
        LEFT JOIN lifecycles l ON l.id = q.actor;
CREATE VIEW limits AS
    SELECT
        s.name, coalesce(s.set_at_once, s.at_once) AS at_once, coalesce(s.set_starts, s.starts) AS rate_starts,
        coalesce(s.set_period, s.period) / 1e6 AS rate_seconds, nullif(s.per, '') AS per,
        coalesce(s.set_at_once, s.set_starts) IS NOT NULL AS changed,
        coalesce(used.running, 0) AS running, coalesce(used.waiting, 0) AS waiting,
        (SELECT strftime('%Y-%m-%dT%H:%M:%S', since / 1000000, 'unixepoch') || printf('.%06dZ', since % 1000000) FROM limit_arrivals WHERE name = s.name ORDER BY since LIMIT 1)
            AS oldest_wait
    FROM limit_settings s LEFT JOIN limit_totals used USING (name)
    WHERE s.name != '';
CREATE VIEW logs AS SELECT
        strftime('%Y-%m-%dT%H:%M:%S', json_extract(value, '$[0]') / 1000000, 'unixepoch') || printf('.%06dZ', json_extract(value, '$[0]') % 1000000) AS at, json_extract(value, '$[1]') AS level, json_extract(value, '$[2]') AS message, json_extract(value, '$[3]') AS fields, step,
        attempt, run_id, actor AS owner_id, part, c.path, c.id || '.' || (first + key) AS cursor
    FROM log_chunks c, json_each(lines)
    WHERE NOT omitted OR first + key >= 1000 + omitted;
CREATE VIEW polling_history AS SELECT
        l.id, l.run_id, l.task, l.status, coalesce(c.total, 0) AS rounds,
        coalesce(c.missed, 0) AS missed, strftime('%Y-%m-%dT%H:%M:%S', l.started_at / 1000000, 'unixepoch') || printf('.%06dZ', l.started_at % 1000000) AS started_at,
        strftime('%Y-%m-%dT%H:%M:%S', l.ended_at / 1000000, 'unixepoch') || printf('.%06dZ', l.ended_at % 1000000) AS ended_at, strftime('%Y-%m-%dT%H:%M:%S', s.next_round_at / 1000000, 'unixepoch') || printf('.%06dZ', s.next_round_at % 1000000) AS next_round_at,
        iif(l.ended_at IS NULL, NULL, (
    SELECT iif(instr(l.error, 'Aborted: it was aborted'), replace(l.error, 'Aborted: it was aborted', 'Aborted: ' || iif(l.status = 'ABORTED', iif(l.within = '', 'by a command', coalesce((
    SELECT CASE
        WHEN n.status = 'ABORTED'
            THEN iif(l.id = l.run_id, 'by its parent ', 'with ') || l.parent_id
        WHEN n.error GLOB 'TimeoutError*' THEN 'at its timeout'
        ELSE 'by a command'
    END FROM ended_nodes n WHERE n.actor = substr(l.within, 1, instr(l.within, '.') - 1)
        AND n.part = CAST(substr(l.within, instr(l.within, '.') + 1) AS INT) AND n.child = l.id
), 'from outside')) || iif(l.started_at IS NULL, ', before it began', coalesce((
    SELECT ', at ' || kind || ' ''' || name || '''' FROM ended_nodes
    WHERE actor = l.id AND l.id = l.run_id AND status = 'ABORTED'
    ORDER BY part DESC, seq DESC LIMIT 1
), '')), 'from outside this run')), l.error)
    FROM (SELECT iif(l.status = 'ABORTED' AND run.status = 'ABORTED', run.id, l.id) AS id)
    CROSS JOIN lifecycles l USING (id)
)) AS reason,
        CASE
            WHEN l.ended_at IS NOT NULL THEN NULL
            WHEN run.pauses THEN 'paused'
            ELSE coalesce(
                'blocked, on ' || (
    WITH RECURSIVE awaited (actor) AS (
        SELECT l.run_id UNION SELECT child FROM awaited JOIN waits USING (actor) WHERE child != ''
    )
    SELECT CASE w.wait 
    WHEN 'code' THEN 'missing code: ' || w.detail
    WHEN 'crash' THEN 'resume: the process keeps dying while ' || w.kind || ' ''' || w.name || '''' || ' runs'
    WHEN 'fault' THEN iif(w.detail GLOB 'DoesNotFit: *',
        'room: ' || substr(w.detail, 13), 'repair, then resume: ' || w.detail) END
        || iif(w.run_id = l.run_id, '', ' (run ' || w.run_id || ' is BLOCKED)')
    FROM awaited CROSS JOIN waits w INDEXED BY waits_that_block
    WHERE w.run_id = awaited.actor AND (wait = 'code' OR wait = 'crash' OR wait = 'fault') LIMIT 1
), 'the last round failed: ' || iif(instr(l.error, 'Aborted: it was aborted'), replace(l.error, 'Aborted: it was aborted', 'Aborted: ' || 'from outside this run'), l.error)
            )
        END AS trouble,
        l.ended_at IS NULL AND run.stopping AS stopping,
        (SELECT waiting_on FROM entries WHERE id = l.id) AS waiting_on, run.key,
        strftime('%Y-%m-%dT%H:%M:%S', nullif(s.succeeded_at, 0) / 1000000, 'unixepoch') || printf('.%06dZ', nullif(s.succeeded_at, 0) % 1000000) AS succeeded_at,
        (SELECT count(*) FROM json_each(iif(s.requests != '', s.requests, '[]'))
    WHERE json_extract(value, '$.end') IS NULL) AS triggers,
        (SELECT strftime('%Y-%m-%dT%H:%M:%S', json_extract(value, '$.start') / 1000000, 'unixepoch') || printf('.%06dZ', json_extract(value, '$.start') % 1000000) FROM json_each(iif(s.requests != '', s.requests, '[]'))
    WHERE json_extract(value, '$.end') IS NOT NULL LIMIT 1) AS backfill_from, (SELECT strftime('%Y-%m-%dT%H:%M:%S', json_extract(value, '$.end') / 1000000, 'unixepoch') || printf('.%06dZ', json_extract(value, '$.end') % 1000000) FROM json_each(iif(s.requests != '', s.requests, '[]'))
    WHERE json_extract(value, '$.end') IS NOT NULL LIMIT 1) AS backfill_until,
        l.listed_at || '.' || l.seq AS cursor
    FROM lifecycles l LEFT JOIN lifecycles run ON run.id = l.run_id
        LEFT JOIN counts c ON c.id = l.id LEFT JOIN schedules s ON s.id = l.id
    WHERE l.listing IN ('polling');
CREATE INDEX ended_nodes_by_child ON ended_nodes (child) WHERE kind = 'child';
CREATE VIEW steps AS
    SELECT
        n.name, n.kind, n.status, n.attempts, strftime('%Y-%m-%dT%H:%M:%S', nullif(n.started_at, 0) / 1000000, 'unixepoch') || printf('.%06dZ', nullif(n.started_at, 0) % 1000000) AS started_at,
        strftime('%Y-%m-%dT%H:%M:%S', nullif(n.ended_at, 0) / 1000000, 'unixepoch') || printf('.%06dZ', nullif(n.ended_at, 0) % 1000000) AS ended_at, nullif(iif(instr(n.error, 'Aborted: it was aborted'), replace(n.error, 'Aborted: it was aborted', 'Aborted: ' || iif(n.status = 'ABORTED', 'by this run', 'from outside this run')), n.error), '') AS error,
        nullif(n.traceback, '') AS traceback, n.kept, NULL AS waiting_on,
        CAST(NULL AS REAL) AS progress,
        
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
            WHEN w.wait IN ('worker', 'retry', 'limit', 'attempt') THEN 'SCHEDULED'
            WHEN w.kind = 'polling' THEN 'POLLING'
            WHEN w.wait = 'actor' AND (SELECT pauses > 0 FROM lifecycles WHERE id = w.run_id) THEN 'PAUSED'
            ELSE 'RUNNING'
        END AS TEXT),
        w.attempts, strftime('%Y-%m-%dT%H:%M:%S', nullif(w.started_at, 0) / 1000000, 'unixepoch') || printf('.%06dZ', nullif(w.started_at, 0) % 1000000), NULL, NULL, NULL, CAST(0 AS INT), CASE w.wait
    WHEN 'step' THEN w.kind || ' ''' || w.name || '''' || ' is running'
        || coalesce((SELECT ': ' || nullif(words, '') FROM step_progress p
    WHERE p.actor = w.actor AND p.path = w.path AND p.attempt = w.attempts AND w.wait = 'step'), '')
    WHEN 'nodes' THEN 'the nodes inside it' || coalesce(', until ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000), '')
    WHEN 'turn' THEN 'a timer: ' || w.kind || ' ''' || w.name || '''' || ' begins more branches at ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000)
    WHEN 'actor' THEN
        iif(w.path = '', 'the polling run that it replaces', w.kind || ' ''' || w.name || '''') || ' (' || w.child || ')'
        || coalesce(', until ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000), '')
    WHEN 'timer' THEN 'a timer: ' || CASE w.kind
        WHEN 'task_run' THEN
            iif(w.detail = 'debounced', 'unless another start comes under its key, ', '')
            || 'it starts'
        WHEN 'polling_loop' THEN 'the next round is'
        WHEN 'subtask_loop' THEN coalesce((
    SELECT 'pass ' || c.total || iif(c.last, ' of ' || c.last, '') || coalesce((
        SELECT ' failed (' || name || ': ' || substr(iif(instr(error, 'Aborted: it was aborted'), replace(error, 'Aborted: it was aborted', 'Aborted: ' || 'from outside this run'), error), 1, 300) || ')'
        FROM ended_nodes n
        WHERE n.actor = c.id AND part = c.total AND status = 'FAILED' ORDER BY seq DESC LIMIT 1
    ), ' has ended') || '; ' FROM counts c WHERE c.id = w.actor AND c.total
), '') || 'the loop goes on'
        WHEN 'run_tasks' THEN iif((SELECT executed FROM counts WHERE id = w.actor),
            'the next item starts', 'the batch goes on preparing its items')
        ELSE w.kind || ' ''' || w.name || '''' || ' ends' END || ' at ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000)
    WHEN 'signal' THEN 'the signal ''' || w.name || ''''
        || coalesce(' for ''' || nullif(substr(w.detail, length(w.run_id) + length(w.name) + 3), '') || '''', '') || coalesce(', until ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000), '')
    WHEN 'retry' THEN 'a timer: ' || w.kind || ' ''' || w.name || '''' || ' is tried again at ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000)
    WHEN 'limit' THEN coalesce((
    SELECT iif(name = '',
        'a timer: the ' || iif(w.path = '', 'next item starts', 'rate limit holds ' || w.kind || ' ''' || w.name || '''')
            || coalesce(iif(w.path = '', ' at ', ' until ') || strftime('%Y-%m-%dT%H:%M:%S', opens / 1000000, 'unixepoch') || printf('.%06dZ', opens % 1000000), ''),
        'the limit ''' || name || '''' || iif(key = '', '', ' for ''' || key || '''') || CASE
            WHEN NOT is_known THEN ''
            WHEN at_once = 0 THEN ', which is set to 0'
            WHEN is_full THEN coalesce(', which ' || holder || ' holds', '')
            WHEN opens THEN ', whose rate allows the next start at ' || strftime('%Y-%m-%dT%H:%M:%S', opens / 1000000, 'unixepoch') || printf('.%06dZ', opens % 1000000)
            ELSE ', for which others are ahead'
        END
    ) FROM (
        SELECT a.name, a.key, coalesce(s.set_at_once, s.at_once) AS at_once, coalesce(a.held >= coalesce(s.set_at_once, s.at_once), 0) AS is_full,
            s.name IS NOT NULL AS is_known,
            (SELECT nullif(due, 0) FROM lines WHERE gate = (SELECT gate FROM lines WHERE id = w.detail)
    ORDER BY priority DESC, seq LIMIT 1) AS opens, (SELECT cause FROM lines WHERE gate = (SELECT gate FROM lines WHERE id = w.detail)
    ORDER BY priority DESC, seq LIMIT 1) AS cause,
            (SELECT iif(hold = 'given_up', 'an abandoned attempt of run ', 'run ') || run_id
                FROM slots WHERE name = a.name AND key = a.key LIMIT 1) AS holder
        FROM json_each(w.limits) claim CROSS JOIN allowances a ON a.name = json_extract(claim.value, '$[0]') AND a.key = json_extract(claim.value, '$[1]')
        LEFT JOIN limit_settings s ON s.name = a.name AND s.batch = ''
    ) ORDER BY is_full DESC, at_once IS 0 DESC, name = cause DESC LIMIT 1
), 'a limit')
    WHEN 'worker' THEN iif(w.detail = 'alone' OR w.detail GLOB 'among *',
        'other suspects to end: ' || w.kind || ' ''' || w.name || '''' || ' was running at several crashes, as they were',
        'a free worker for ' || w.kind || ' ''' || w.name || '''')
    WHEN 'attempt' THEN
        iif(w.detail = '', 'the abandoned attempt of ' || w.kind || ' ''' || w.name || '''', 'an abandoned attempt')
        || ', which is still running' || coalesce(', until ' || strftime('%Y-%m-%dT%H:%M:%S', w.due / 1000000, 'unixepoch') || printf('.%06dZ', w.due % 1000000), '')
    WHEN 'pause' THEN 'resume: ' || iif(w.path = '', 'the run', w.kind || ' ''' || w.name || '''') || ' is paused'
    
    WHEN 'code' THEN 'missing code: ' || w.detail
    WHEN 'crash' THEN 'resume: the process keeps dying while ' || w.kind || ' ''' || w.name || '''' || ' runs'
    WHEN 'fault' THEN iif(w.detail GLOB 'DoesNotFit: *',
        'room: ' || substr(w.detail, 13), 'repair, then resume: ' || w.detail)
END,
        (SELECT share FROM step_progress p
    WHERE p.actor = w.actor AND p.path = w.path AND p.attempt = w.attempts AND w.wait = 'step'),
        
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
    FROM past_attempts;
CREATE VIEW totals AS SELECT
        t.task, coalesce(c.executed, 0) AS executed, coalesce(c.succeeded, 0) AS succeeded,
        coalesce(c.failed, 0) AS failed, coalesce(c.aborted, 0) AS aborted
    FROM tasks t LEFT JOIN counts c ON c.id = 'task:' || t.task;
CREATE VIEW whole_events AS SELECT seq, at, actor, type, (
    WITH RECURSIVE filled (data) AS (
        SELECT events.data
        UNION ALL
        SELECT replace(
            filled.data, substr(filled.data, instr(filled.data, '{"$parts": "'), 46),
            (
        WITH RECURSIVE tree (part, size, level, position, path) AS (
            SELECT * FROM (
                SELECT part, size, 0, 0 AS position, ' ' FROM value_uses
                WHERE hash = substr(filled.data, instr(filled.data, '{"$parts": "') + 12, 32) ORDER BY seq DESC LIMIT 1
            )
            UNION ALL
            SELECT link.part, size, level + 1, link.position, path || link.parent || ' '
            FROM tree CROSS JOIN part_links link ON link.parent = tree.part
            WHERE NOT instr(path, ' ' || link.parent || ' ') ORDER BY 3 DESC, 4
        )
        SELECT iif(sum(length(CAST(text AS BLOB))) = size, group_concat(text, ''), NULL)
        FROM tree CROSS JOIN parts ON parts.id = tree.part
    )
        ) FROM filled WHERE instr(filled.data, '{"$parts": "')
    )
    SELECT data FROM filled WHERE NOT instr(filled.data, '{"$parts": "')
) AS data FROM events;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('log_chunks',4);
COMMIT;
