WITH marked AS (
  SELECT bidder, dateTime, dateTime - lag(dateTime) OVER timeline >= INTERVAL 10 SECOND AS resumes
  FROM bid
  WINDOW timeline AS (PARTITION BY bidder ORDER BY dateTime)
), numbered AS (
  SELECT *, count(*) FILTER (resumes) OVER (PARTITION BY bidder ORDER BY dateTime) AS pauses FROM marked
)
SELECT bidder, count(*), min(dateTime), max(dateTime) + INTERVAL 10 SECOND
FROM numbered
GROUP BY bidder, pauses;
