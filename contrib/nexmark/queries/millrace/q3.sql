-- Local items: who sells in category 10, in three states.
CREATE STREAM sink (
  name VARCHAR, city VARCHAR, state VARCHAR, id BIGINT
) WITH ('store' = 'blackhole');

INSERT INTO sink
SELECT p.name, p.city, p.state, a.id
FROM auction a JOIN person p ON p.id = a.seller
WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA');
