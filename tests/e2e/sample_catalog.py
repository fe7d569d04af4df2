"""One of each kind of object, for the tests of what clients learn from pg_catalog."""

SAMPLE = """
CREATE TABLE orders (
    shop INTEGER, id BIGINT, note VARCHAR(20) DEFAULT 'none', total DECIMAL(10,2) NOT NULL,
    tags ARRAY<VARCHAR>, at TIMESTAMP(3), PRIMARY KEY (id, shop));
CREATE INDEX by_total ON orders (total, at);
COMMENT ON TABLE orders IS 'What was sold';
COMMENT ON COLUMN orders.total IS 'With tax';
CREATE STREAM clicks (page VARCHAR, place STRUCT<x INTEGER, y INTEGER>);
CREATE CHANGELOG prices (item VARCHAR, price DOUBLE, PRIMARY KEY (item));
CREATE MATERIALIZED VIEW hits AS SELECT page, count(*) AS n FROM clicks GROUP BY page;
CREATE VIEW large (id) AS SELECT id FROM orders WHERE total > 100;
CREATE FUNCTION twice(n BIGINT) RETURNS BIGINT RETURN n * 2;
CREATE SCHEMA other;
CREATE TABLE other."Odd name" (x INTEGER);
"""
