-- Something for sqlite3 to run: inserts, an index, a join, sorting and a window function.
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, price REAL);
WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 800000)
INSERT INTO orders
SELECT n, n * 7919 % 50021, printf('item-%d', n * 31 % 9973), n * 17 % 1000 / 10.0 FROM counter;
CREATE INDEX by_customer ON orders(customer);

SELECT item, sum(price) FROM orders GROUP BY item ORDER BY 2 DESC LIMIT 3;
SELECT count(*) FROM orders a JOIN orders b USING (customer)
WHERE a.id % 10 = 0 AND a.price < b.price;
SELECT max(spent) FROM (
	SELECT sum(price) OVER (PARTITION BY customer ORDER BY id) AS spent FROM orders
);
