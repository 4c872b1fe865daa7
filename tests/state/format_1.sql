-- A state file of format 1, after two runs over the site in tests/support/format_1.py.
PRAGMA application_id = 1668446060;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE crawl (site TEXT NOT NULL, rules TEXT NOT NULL, run INTEGER NOT NULL, resumable INTEGER NOT NULL);
INSERT INTO "crawl" VALUES('{origin}/','{"images": true, "documents": true, "analyzer": "TitleLength"}',3,0);
CREATE TABLE "published" (loc TEXT PRIMARY KEY, digest INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "published" VALUES('{origin}/',1816376048);
INSERT INTO "published" VALUES('{origin}/behind',1894043551);
INSERT INTO "published" VALUES('{origin}/edited/0',959356358);
INSERT INTO "published" VALUES('{origin}/edited/1',1962817330);
INSERT INTO "published" VALUES('{origin}/edited/2',3788951554);
INSERT INTO "published" VALUES('{origin}/edited/3',3388791550);
INSERT INTO "published" VALUES('{origin}/edited/4',2131118915);
INSERT INTO "published" VALUES('{origin}/edited/5',1906458103);
INSERT INTO "published" VALUES('{origin}/failing',3455811245);
INSERT INTO "published" VALUES('{origin}/file',195202541);
INSERT INTO "published" VALUES('{origin}/own',3180251822);
INSERT INTO "published" VALUES('{origin}/paper.pdf',1893105895);
CREATE TABLE unsent (loc TEXT PRIMARY KEY) WITHOUT ROWID
;
INSERT INTO "unsent" VALUES('{origin}/edited/0');
INSERT INTO "unsent" VALUES('{origin}/edited/1');
INSERT INTO "unsent" VALUES('{origin}/edited/2');
INSERT INTO "unsent" VALUES('{origin}/edited/3');
INSERT INTO "unsent" VALUES('{origin}/edited/4');
INSERT INTO "unsent" VALUES('{origin}/edited/5');
CREATE TABLE visits (url TEXT UNIQUE NOT NULL, run, misses, status, reason, detail, target, noindex, lastmod, title, size, checksum, text, digest, etag, last_modified, directives, sets_cookie, extra, nofollow_links, links);
INSERT INTO "visits" VALUES('{origin}/failing',2,1,200,NULL,'',NULL,0,NULL,'grovedelta birchdelta inletheath birchkelp',594,2104521571,NULL,3455811245,'','',0,0,'{"media": null, "data": {"length": 42}}','','
/behind');
INSERT INTO "visits" VALUES('{origin}/',2,0,200,NULL,'',NULL,0,NULL,'juniperjuniper grovebirch cedarjuniper fjorddelta',843,2790676324,NULL,1816376048,'','',0,0,'{"media": null, "data": {"length": 49}}','','
/own
/file
/hidden
/failing
/paper.pdf
/edited/0
/edited/1
/edited/2
/edited/3
/edited/4
/edited/5');
INSERT INTO "visits" VALUES('{origin}/own',2,0,200,NULL,'',NULL,0,'2024-05-02','juniperdelta cedaramber birchinlet deltaember',614,1958624559,NULL,3180251822,'','',0,0,'{"media": null, "data": {"length": 45}}','','
');
INSERT INTO "visits" VALUES('{origin}/edited/0',2,0,200,NULL,'',NULL,0,'2027-01-04T15:48:12Z','heathfjord juniperember birchgrove birchember',558,4196840016,NULL,959356358,'','',0,0,'{"media": null, "data": {"length": 45}}','','
');
INSERT INTO "visits" VALUES('{origin}/file',2,0,200,NULL,'',NULL,0,'2024-03-05T10:00:00Z','',88,1361925362,NULL,195202541,'"one"','Tue, 05 Mar 2024 10:00:00 GMT',0,0,'{"media": {"loc": "", "lastmod": null, "changefreq": null, "priority": null, "images": ["{origin}/a.png"], "alternates": [], "videos": [], "news": null}, "data": {"length": 0}}','','
');
INSERT INTO "visits" VALUES('{origin}/edited/1',2,0,200,NULL,'',NULL,0,'2027-01-04T15:48:12Z','birchbirch juniperfjord fjordheath cedarcedar',563,1451244651,NULL,1962817330,'','',0,0,'{"media": null, "data": {"length": 45}}','','
');
INSERT INTO "visits" VALUES('{origin}/hidden',2,0,200,NULL,'',NULL,1,NULL,'fjordfjord kelpgrove heathheath fjordinlet',612,1272362301,NULL,1207485496,'','',0,0,'{"media": null, "data": {"length": 42}}','','
');
INSERT INTO "visits" VALUES('{origin}/edited/2',2,0,200,NULL,'',NULL,0,'2027-01-04T15:48:12Z','amberember birchgrove kelpbirch junipergrove',573,2276962742,NULL,3788951554,'','',0,0,'{"media": null, "data": {"length": 44}}','','
');
INSERT INTO "visits" VALUES('{origin}/paper.pdf',2,0,200,NULL,'',NULL,0,NULL,'',0,0,NULL,1893105895,'','',0,0,NULL,'','
');
INSERT INTO "visits" VALUES('{origin}/edited/3',2,0,200,NULL,'',NULL,0,'2027-01-04T15:48:12Z','amberinlet fjordamber emberheath deltacedar',561,2196910577,NULL,3388791550,'','',0,0,'{"media": null, "data": {"length": 43}}','','
');
INSERT INTO "visits" VALUES('{origin}/edited/4',2,0,200,NULL,'',NULL,0,'2027-01-04T15:48:12Z','fjordamber amberdelta kelpkelp cedargrove',569,2902654829,NULL,2131118915,'','',0,0,'{"media": null, "data": {"length": 41}}','','
');
INSERT INTO "visits" VALUES('{origin}/edited/5',2,0,200,NULL,'',NULL,0,'2027-01-04T15:48:12Z','inletkelp cedarheath cedarcedar cedarfjord',561,5001036,NULL,1906458103,'','',0,0,'{"media": null, "data": {"length": 42}}','','
');
INSERT INTO "visits" VALUES('{origin}/behind',2,0,200,NULL,'',NULL,0,NULL,'inletgrove heathheath heathbirch deltafjord',564,1318672861,NULL,1894043551,'','',0,0,'{"media": null, "data": {"length": 43}}','','
');
COMMIT;
