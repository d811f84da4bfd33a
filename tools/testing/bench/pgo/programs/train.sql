-- SPDX-License-Identifier: GPL-2.0
-- A shop.
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, city TEXT);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, price REAL, amount INTEGER);
CREATE INDEX orders_by_customer ON orders(customer);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500)
INSERT INTO customers SELECT i, printf('customer %d', i * 7919 % 1000), 'city ' || (i % 23) FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
INSERT INTO orders SELECT i, 1 + i * 31 % 500, 'item ' || (i * 17 % 211), i * 13 % 997 / 10.0, 1 + i % 5 FROM n;
CREATE INDEX orders_by_item ON orders(item);
SELECT city, count(*), round(sum(price * amount)) FROM orders JOIN customers c ON c.id = customer
GROUP BY city ORDER BY 3 DESC LIMIT 5;
UPDATE orders SET price = price + 1 WHERE item LIKE 'item 1%';
SELECT item, max(price) FROM orders WHERE amount > 2 GROUP BY item HAVING count(*) > 8 ORDER BY 2, 1 LIMIT 5;
SELECT count(DISTINCT name) FROM customers WHERE id IN (SELECT customer FROM orders WHERE price > 90);
DELETE FROM orders WHERE id % 3 = 0;
SELECT count(*), min(length(item)), avg(amount) FROM orders;
