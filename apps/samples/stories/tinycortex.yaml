# This store has no titles, so the list shows each first prompt.
- title: Best sellers
  days_ago: 26
  at: "08:30"
  beats:
    - user: What sold best last month?
    - {sql: "select product, sum(quantity) from sales group by 1 order by 2 desc limit 3", seconds: 12, out: "Sencha | 612\nEarl Grey | 540\nGift box | 301"}
    - say: Sencha (612), Earl Grey (540) and the gift box (301).
    - user: By revenue, I meant.
    - {sql: "select product, sum(amount) from sales group by 1 order by 2 desc limit 1", seconds: 12, out: Gift box | 15050}
    - say: Then the gift box leads by far, with €15,050.
    - lesson: Here "best" means by revenue, not by units.
- title: Reorder
  days_ago: 21
  at: "09:00"
  beats:
    - user: Which teas run out before the next delivery?
    - {run: shopctl stock forecast --days 18, seconds: 5, out: "Genmaicha 6 days\nRooibos vanilla 11 days"}
    - say: Genmaicha in about 6 days and vanilla rooibos in 11. The delivery is 18 days away.
- title: Stand-up
  days_ago: 15
  at: "08:45"
  beats:
    - user: Summarise this week's merges for the stand-up
    - {run: git log --since=1.week --oneline, fails: true, out: not a git repository}
    - {run: git -C /srv/webshop log --since=1.week --oneline, out: 7 commits}
    - say: Seven merges. Customers will notice three, namely search without accents, carts that survive sign-in, and lower VAT with a coupon.
    - lesson: The shell starts in the home folder. Give git the path /srv/webshop.
- title: Carriers
  days_ago: 11
  at: "16:00"
  beats:
    - user: Compare the two carriers' quotes for Austria
    - {run: pdftotext quotes/austria.pdf -, seconds: 1, out: "A: 8.40 up to 2 kg, 3 days. B: 7.10 up to 1 kg, then 11.80, 5 days."}
    - {sql: select avg((grams <= 1000)::int) from parcels, seconds: 15, out: "0.64"}
    - say: Take the first. Only 64% of our parcels weigh under a kilo, so the second averages €8.79 against €8.40, and is two days slower.
- title: Certificates
  days_ago: 7
  at: "08:20"
  beats:
    - user: Does any certificate expire over the holidays?
    - {run: shopctl certificates, seconds: 3, out: "shop 71 days, renews itself\nimages 16 days, manual"}
    - say: The image host's does, in 16 days, and it is renewed by hand. The shop's own renews itself.
    - lesson: The image host's certificate does not renew itself.
- title: Austria
  days_ago: 1
  at: "08:40"
  beats:
    - user: How are the first orders from Austria going?
    - {sql: "select count(*), avg(goods) from orders where country = 'AT'", seconds: 14, out: 23 | 54.10}
    - say: 23 orders, averaging €54.10. Most fill the cart to just over the €50 for free shipping.
