- title: Disk alert on the database host
  days_ago: 24
  at: "07:10"
  agent: on-call
  beats:
    - user: Disk on db-1 is at 91%. What is growing?
    - {run: ssh db-1 du -sh /var/lib/postgresql /var/backups, seconds: 4, out: "38G\t/var/lib/postgresql\n141G\t/var/backups"}
    - {run: ssh db-1 systemctl status prune-backups.timer, parallel: true, seconds: 1.5, out: "Active: inactive (dead)"}
    - say: Backups, not data. The timer that prunes them has been off since the host was rebooted. Enabling it frees about 110 GB.
- title: Teapot arrived broken, order 10512
  days_ago: 19
  at: "09:05"
  agent: support
  model: claude-haiku-4-5
  beats:
    - user: Order 10512, the glass teapot arrived in pieces. Draft a reply.
    - skill: refund-policy
    - {sql: "select product, price, in_stock from order_lines where order_id = 10512", parallel: true, seconds: 21, out: Glass teapot 0.8 l | 34.50 | true}
    - say: "> We are sorry that your teapot did not survive the trip. A new one leaves today, and you need not send anything back. If you would rather have the €34.50 refunded, just reply to this mail."
- title: Checkout errors during the gateway outage
  days_ago: 14
  at: "12:20"
  agent: on-call
  context: 70000
  beats:
    - user: Checkout is returning 504s. Look now, please.
    - think: First whether anything else is down, then where the workers are stuck.
    - {run: shopctl workers, out: "16 of 16 busy, oldest request 412 s, all in POST /checkout/"}
    - steer: The gateway's status page has just turned red.
    - {run: shopctl stack --oldest, out: "gateway.py:41 start_payment\n  requests.post(url, timeout=None)"}
    - say: The gateway is down and our calls to it have no timeout, so they have taken every worker. Switching to bank transfer only would bring the shop back.
    - user: Do it, and write it up.
    - compact: Checkout gave 504 because gateway calls without a timeout held all 16 workers. Agreed to offer bank transfer only.
    - {run: shopctl flags set card_payments off && shopctl restart web, seconds: 14, out: 16 workers ready}
    - skill: incident-notes
    - say: |
        - **Impact:** no orders for 11 minutes.
        - **Cause:** the gateway hung, and we waited for it without a limit.
        - **Fix:** card payments are off.
        - **To do:** set a timeout, and switch cards back on.
- title: Parcel stuck at the depot, order 10844
  days_ago: 10
  at: "15:40"
  agent: support
  model: claude-haiku-4-5
  beats:
    - user: Where is order 10844? The customer has waited nine days.
    - {sql: "select status, since from parcels where order_id = 10844", seconds: 26, out: "held at depot: house number missing | 6 days"}
    - say: The carrier is holding it because the address has no house number. Ask the customer for it today, as parcels are sent back after seven days.
- title: Nightly stock sync is late
  days_ago: 6
  at: "06:45"
  agent: on-call
  beats:
    - user: The stock sync hasn't reported in. Did it run?
    - {run: shopctl jobs show stock-sync, out: "started 03:00, still running, 0 rows"}
    - {run: shopctl logs stock-sync --tail 1, out: "03:00:02 connecting to the supplier's SFTP server"}
    - {run: shopctl check supplier-sftp, fails: true, seconds: 20, out: Connection timed out}
    - {tracker: supplier sftp, out: "SHOP-198  Supplier moves to a new SFTP host this month"}
    - stop: max_iterations
- title: Spike of 404s from a crawler
  days_ago: 3
  at: "17:20"
  agent: on-call
  beats:
    - user: The 404 rate has tripled in the last hour. Did we break links?
    - {run: shopctl logs web --status 404 --top agent, seconds: 3, out: "4,812  PriceSpider/2.1\n   37  others"}
    - say: No. One price crawler is guessing product numbers. Customers see the usual few dozen.
    - user: Can we rate-limit just that one?
    - {run: shopctl limits list, out: "/checkout/  30 a minute per address"}
    - stop: "error: the provider is overloaded (529)"
- title: Invoice with a company name, order 11207
  minutes_ago: 110
  agent: support
  model: claude-haiku-4-5
  beats:
    - user: The customer of 11207 wants the invoice in their café's name. Can we still change it?
    - {sql: "select invoice, sent_at from orders where id = 11207", seconds: 19, out: F-11207 | sent two days ago}
    - say: Not in place, since it has been sent. Issue a credit note for F-11207 and a new invoice, and ask for the café's VAT number first.
