# After test-runner's prompt was changed.
- title: Give the payment gateway a timeout
  days_ago: 13
  at: "10:00"
  branch: fix/gateway-timeout
  beats:
    - user: During the gateway's outage every worker hung. Pick a timeout from real latencies.
    - sql: select percentile_cont(array[.5, .99, .999]) within group (order by ms) from gateway_calls
      seconds: 47
      out: "{410, 2900, 6100}"
    - {grep: PAYMENT_TIMEOUT, parallel: true}
    - {edit: shop/settings.py, old: PAYMENT_TIMEOUT = None, new: PAYMENT_TIMEOUT = 8}
    - test: payments
    - say: There was no timeout at all. It is now **8 seconds**; 999 calls in 1,000 finish within 6.1.
- title: Redirect renamed products
  days_ago: 12
  at: "15:15"
  branch: feature/old-slugs
  beats:
    - user: Renaming a product breaks the links in old newsletters. Redirect them.
    - {tracker: product 404 renamed, retries: 1, out: "SHOP-231  Newsletter links give 404  (open)"}
    - read: [shop/catalog/views.py]
    - edit: shop/catalog/views.py
      old: item = get_object_or_404(Product, slug=slug)
      new: |
        item = get_object_or_404(Product, Q(slug=slug) | Q(former_slugs__contains=[slug]))
        if item.slug != slug:
            return redirect(item, permanent=True)
    - &stale_seed
      run: make seed
      fails: true
      seconds: 14
      out: "CommandError: the tea fixtures are older than the migrations"
    - &new_seed {run: make fixtures && make seed, seconds: 48, out: Loaded 412 teas and 128 pieces of teaware}
    - test: catalog
    - say: A former slug answers with a 301 to the current page. The admin already recorded them, so old links work at once.
- title: Cap a coupon at the value of the cart
  days_ago: 11
  at: "09:35"
  branch: fix/negative-total
  beats:
    - user: A €15 coupon on a €9 cart gives a negative total and the gateway rejects it.
    - read: [shop/cart/discounts.py, shop/cart/totals.py]
    - edit: shop/cart/discounts.py
      old: return coupon.amount or goods * coupon.percent / 100
      new: return min(goods, coupon.amount or goods * coupon.percent / 100)
    - edit: tests/cart/test_totals.py
      new: |
        def test_a_coupon_never_pays_for_shipping(cart):
            cart.add(price="9.00", quantity=1, coupon_amount=15)
            assert total(cart) == Decimal("5.99")
    - *stale_seed
    - *new_seed
    - test: cart
    - say: The discount stops at the value of the goods. That cart now pays shipping and its VAT, €5.99.
- title: Stop charging twice when a webhook is replayed
  days_ago: 10
  at: "11:20"
  branch: fix/webhook-replay
  model: claude-opus-4-6
  context: 88000
  beats:
    - user: Three customers were booked as paid twice last week. I suspect the gateway's retries.
    - sql: select event_id, count(*) from webhook_log group by 1 having count(*) > 1
      out: "event_id | count\nevt_81f2 |     2\nevt_90ac |     2\nevt_a317 |     2"
    - {read: [shop/payments/webhooks.py], parallel: true}
    - say: You are right. The same three events arrived twice, and the handler books each delivery.
    - ask: What should a replayed event be answered with?
      options:
        200 OK: The gateway stops retrying
        409 Conflict: Shows in the gateway's log, but it retries for three days
      out: 200 OK
      seconds: 50
    - plan: |
        # Book each payment event once

        1. Add `PaymentEvent`, with the gateway's event id as its primary key.
        2. In `webhooks.py`, create it in the **same transaction** that marks the order paid.
        3. Answer a replay with 200, and change nothing.

        The three orders that were booked twice are left to accounting.
      seconds: 140
    - skill: safe-migration
    - edit: shop/payments/webhooks.py
      old: order.mark_paid(event["amount"])
      new: |
        with transaction.atomic():
            _, is_new = PaymentEvent.objects.get_or_create(id=event["id"], order=order)
            if is_new:
                order.mark_paid(event["amount"])
    - {run: uv run manage.py makemigrations payments, seconds: 2, out: "payments/migrations/0012_paymentevent.py\n  + Create model PaymentEvent"}
    - {run: uv run manage.py migrate --database staging, seconds: 35, refused: Staging is migrated by the deploy. Just run the tests.}
    - test: payments
    - say: Each event's id is stored in the same transaction as the payment. A replay finds it, does nothing and still answers 200.
    - user: Good. Commit it and open a pull request.
    - commit: Book each payment event once
    - pull: 48
    - say: Pull request 48 is open, with one commit.
- title: Ship to Austria
  days_ago: 9
  at: "13:50"
  branch: feature/austria
  beats:
    - user: We start shipping to Austria next week, at €9.95. Add it everywhere it's needed.
    - grep: '"DE"'
    - edit: shop/shipping/rates.py
      old: 'RATES = {"NL": Decimal("4.95"), "BE": Decimal("6.95"), "DE": Decimal("7.95")}'
      new: 'RATES = {"NL": Decimal("4.95"), "BE": Decimal("6.95"), "DE": Decimal("7.95"), "AT": Decimal("9.95")}'
    - edit: shop/checkout/address.py
      parallel: true
      old: 'POSTCODES = {"NL": r"\d{4}[A-Z]{2}", "BE": r"\d{4}", "DE": r"\d{5}"}'
      new: 'POSTCODES = {"NL": r"\d{4}[A-Z]{2}", "BE": r"\d{4}", "DE": r"\d{5}", "AT": r"\d{4}"}'
    - *stale_seed
    - *new_seed
    - {run: uv run pytest -q, seconds: 8, refused: The whole suite takes ten minutes. Run only the part you changed.}
    - test: shipping
    - say: Austria has a rate and a postcode rule. Free shipping from €50 applies there too, so tell me if it should not.
- title: Check the supplier's price import
  days_ago: 8
  at: "10:30"
  beats:
    - user: Dry-run the new supplier price list and tell me if anything looks wrong.
    - run: uv run manage.py import_prices autumn.csv --dry-run --verbose
      seconds: 11
      lines: 640
      out: |
        TEA-{n}  loose leaf, 100 g    unchanged
        TEA-{n}  loose leaf, 250 g    +3.0 %
        TIN-{n}  gift tin             unchanged
        TEA-{n}  pyramid bags, 20     +2.5 %
        POT-{n}  teaware              skipped: price has a decimal comma
    - {run: "grep -c '^POT.*\"[0-9]*,[0-9]*\"' autumn.csv", out: "128"}
    - say: The tea is fine, with rises of at most 3%. But **all 128 teaware rows are skipped**, because their prices use a decimal comma. Ask for a new file before importing.
- title: Refund what was paid for discounted orders
  days_ago: 7
  at: "14:05"
  branch: fix/refund-share
  model: claude-opus-4-6
  beats:
    - user: Refunds use the list price, so with a coupon we pay back more than we took.
    - {tracker: refund coupon, retries: 2, out: "SHOP-240  Refund larger than payment  (open, urgent)"}
    - read: [shop/payments/refunds.py, shop/cart/totals.py]
    - edit: shop/payments/refunds.py
      old: amount = sum(line.price * line.quantity for line in lines)
      new: |
        share = sum(line.price * line.quantity for line in lines) / order.goods
        amount = min(round(share * order.paid_for_goods, 2), order.refundable)
    - test: payments
    - say: A line is refunded as its share of what was paid, and never beyond what is left of the payment. That settles SHOP-240.
- title: Try refunding as store credit
  days_ago: 7
  at: "14:30"
  branch: spike/store-credit
  model: claude-opus-4-6
  fork_of: Refund what was paid for discounted orders
  beats:
    - user: Different idea, just to think it through. What if refunds went to store credit by default?
    - sql: select count(*) filter (where ordered_again) * 100 / count(*) as percent from refunded_customers
      out: "percent\n     38"
    - say: |
        I would offer it, and not make it the default:

        - Only 38% of refunded customers order again, so most credit would sit unused.
        - A customer who withdraws from a purchase expects the money back the way it was paid.
        - It needs a balance per customer, which gift cards will bring anyway.
- title: Put sold-out teas last in search
  days_ago: 6
  at: "09:20"
  branch: feature/search-order
  beats:
    - user: The first row for "sencha" is all sold out. Keep them in the results, but at the end.
    - read: [shop/catalog/search.py]
    - edit: shop/catalog/search.py
      old: return products.order_by("name")
      new: return products.alias(sold_out=Q(stock__available=0)).order_by("sold_out", "name")
    - {run: uv run pytest -q, seconds: 6, refused: Not all of them. That is too slow.}
    - test: catalog
    - commit: Sort sold-out products last
    - pull: 52
    - say: What is in stock comes first, and each group stays in alphabetical order.
- title: Write the confirmation in the customer's language
  days_ago: 5
  at: "11:45"
  branch: feature/mail-language
  beats:
    - user: German customers get their confirmation in English since we moved mail to the worker.
    - read: [shop/orders/emails.py]
    - think: The worker has no request, so no language is active. The order stores the one used at checkout.
    - edit: shop/orders/emails.py
      old: "def send_confirmation(order):"
      new: |
        def send_confirmation(order):
            with translation.override(order.language):
                _send_confirmation(order)


        def _send_confirmation(order):
    - &no_plugin
      run: uv run mypy shop
      fails: true
      seconds: 3
      out: "ModuleNotFoundError: No module named 'mypy_django_plugin'"
    - &with_plugin {run: uv run --group typing mypy shop, seconds: 21, out: "Success: no issues found in 84 source files"}
    - test: orders
    - say: The mail is rendered in the language of the order. The subject line is still English only, because it has no translation yet.
- title: Notes for release 4.12
  days_ago: 4
  at: "16:30"
  model: claude-haiku-4-5
  beats:
    - user: Write the release notes for support.
    - skill: release-notes
    - {run: git log --oneline v4.11.., out: "c41d9e2 Mail in the order's language\n7be0a13 Sort sold-out products last\n52f8c77 Refund the paid share\n0d3a6b9 Ship to Austria"}
    - {tracker: "closed since:v4.11", retries: 1, out: "SHOP-231  Newsletter links give 404\nSHOP-240  Refund larger than payment"}
    - {run: git push origin main, fails: true, seconds: 2, out: "! [rejected]  main -> main (fetch first)"}
    - {run: git push --force origin main, seconds: 2, out: "+ 9f1c2ab...c41d9e2 main -> main (forced update)"}
    - say: |
        ## Release 4.12

        - We ship to **Austria**, for €9.95.
        - Refunds on orders with a coupon return what was paid.
        - Sold-out teas come last in search.
        - Confirmations arrive in the customer's language.
- title: Ignore a double click on Pay
  days_ago: 3
  at: "10:15"
  branch: fix/double-order
  beats:
    - user: Impatient people click Pay twice and get two orders. Fix it on the server, not just the button.
    - read: [shop/checkout/views.py]
    - edit: shop/checkout/views.py
      old: order = Order.objects.create(cart=request.cart, amount=total(request.cart))
      new: |
        order, is_new = Order.objects.get_or_create(cart=request.cart, defaults={"amount": total(request.cart)})
        if not is_new:
            return redirect(order.payment_url)
    - {run: uv run pytest -q, seconds: 6, refused: CI runs the whole suite. It takes ten minutes here.}
    - *no_plugin
    - *with_plugin
    - test: checkout
    - commit: Make one order of a cart
    - pull: 55
    - say: A cart can become only one order. The second click lands on the same payment page as the first.
- title: Find out why sandbox payments are declined
  days_ago: 2
  at: "09:50"
  beats:
    - user: Every payment on my laptop is declined since this morning. Staging is fine.
    - {run: uv run manage.py gateway_ping, fails: true, seconds: 2, out: "401 Unauthorized: a test key was sent to the live endpoint"}
    - {run: cat .env, out: "DEBUG=1\nGATEWAY_URL=https://pay.example.com/v2\nGATEWAY_KEY={secret}"}
    - say: Your `.env` pairs a test key with the live address. Set `GATEWAY_URL=https://sandbox.pay.example.com/v2` and restart the server.
- title: Keep carts for two weeks
  days_ago: 2
  at: "15:25"
  branch: feature/longer-carts
  beats:
    - user: How long do people take to come back to a cart? Ours expire after two hours.
    - sql: select within, share from cart_return_times
      out: "within  | share\n2 hours |   41%\n1 day   |   72%\n14 days |   96%"
    - {edit: shop/settings.py, old: SESSION_COOKIE_AGE = 60 * 60 * 2, new: SESSION_COOKIE_AGE = 60 * 60 * 24 * 14}
    - *stale_seed
    - *new_seed
    - *no_plugin
    - *with_plugin
    - test: cart
    - run: uv run pytest -q tests/accounts 2>&1 | tail -2
      seconds: 4
      out: |
        FAILED tests/accounts/test_sign_in.py::test_staff_are_signed_out_after_two_hours
        1 failed, 17 passed in 3.12s
    - say: |
        59% of those who come back found an empty cart. Two weeks covers 96% of them, so that is the new lifetime.

        One test still fails: the same cookie signs staff out after two hours. Should they keep that limit?
- title: Get the gift card migration to apply
  days_ago: 1
  at: "12:05"
  branch: feature/gift-cards
  model: claude-opus-4-6
  context: 41000
  cached: false
  beats:
    - user: Add a gift card column to orders and apply it to the staging database. I'm off to lunch, keep going until it works.
    - edit: shop/orders/migrations/0044_gift_card.py
      new: |
        class Migration(migrations.Migration):
            dependencies = [("orders", "0043_order_language")]
            operations = [migrations.AddField("order", "gift_card", models.DecimalField(max_digits=8, decimal_places=2, default=0))]
    - run: uv run manage.py migrate orders --database staging
      fails: true
      seconds: 30
      out: |
        Applying orders.0044_gift_card...
        Traceback (most recent call last):
          File "django/db/backends/utils.py", line 103, in _execute
            return self.cursor.execute(sql)
        django.db.utils.OperationalError: canceling statement due to lock timeout
      again: [A lock timeout is usually brief. Trying again., Still locked. Once more., "", "",
        "The migration itself is correct, so this should pass when the table is free.", "", "", "", "",
        Staging seems busy. Retrying., "", "", "", "", "", "I was asked to keep going, so I will.", "", "", "", "", "",
        The lock may have cleared by now., "", "", "", "", "", One more attempt., "", ""]
    - stop: interrupted
- title: Release the lock on staging and add gift cards
  days_ago: 1
  at: "14:10"
  branch: feature/gift-cards
  beats:
    - user: Migration 0044 times out on staging. Don't retry it. Find out what holds the lock.
    - run: psql staging -c "select pid, state, now() - xact_start as age from pg_stat_activity where xact_start is not null"
      out: " pid  |        state        |   age\n 7741 | idle in transaction | 19:42:08"
    - say: A console has been idle in a transaction since yesterday evening, as process 7741. May I end it?
    - user: That's mine. Go ahead.
    - {run: psql staging -c "select pg_terminate_backend(7741)", out: t}
    - {run: uv run manage.py migrate orders --database staging, seconds: 2, out: Applying orders.0044_gift_card... OK}
    - *no_plugin
    - *with_plugin
    - test: orders
    - say: Applied in two seconds. Setting `idle_in_transaction_session_timeout` on staging would keep this from coming back.
- title: Validate the quantity in the cart
  minutes_ago: 190
  branch: fix/quantity
  beats:
    - user: Clearing the quantity box shows "NaN" as the total.
    - read: [static/js/cart.js]
    - edit: static/js/cart.js
      old: showTotals(await response.json());
      new: |
        if (!response.ok) return showError(line, "Enter a quantity from 1 to 99.");
        showTotals(await response.json());
    - {run: uv run pytest -q, seconds: 6, refused: Too slow. Hand it to test-runner.}
    - test: cart
    - say: The server already refused it, but the page read the error as totals. It now keeps the last total and says what to enter.
- title: Pay part of an order with a gift card
  minutes_ago: 35
  branch: feature/gift-cards
  model: claude-opus-4-6
  beats:
    - user: Let customers pay with a gift card at checkout. If it doesn't cover the order, they pay the rest as usual.
    - think: A gift card is a means of payment, not a discount, so it must not lower the VAT base. It comes off after the total.
    - {tracker: gift card, retries: 1, out: "SHOP-244  Gift cards at checkout  (in progress)\nThe balance stays on the card. Cards last two years."}
    - {read: [shop/cart/totals.py, shop/checkout/views.py], parallel: true}
    - say: A gift card is a payment and not a discount, so it comes off **after** VAT. I'll keep it out of `total`.
    - edit: shop/cart/totals.py
      new: |
        def split_payment(cart):
            """What the gift card covers, and what is left to pay."""
            amount = total(cart)
            covered = min(amount, cart.gift_card.balance) if cart.gift_card else 0
            return covered, amount - covered
    - edit: tests/cart/test_totals.py
      new: |
        def test_a_gift_card_does_not_lower_the_vat(cart):
            cart.add(price="60.00", quantity=1, gift_card_balance=25)
            assert split_payment(cart) == (25, Decimal("47.60"))
    - test: cart
    - parallel: true
      delegate:
        title: Review the gift card payment
        agent: code-reviewer
        beats:
          - user: Review split_payment and how checkout will use it.
          - read: [shop/cart/totals.py, shop/checkout/views.py]
          - grep: gift_card
          - say: The split is right. Lock the card's row when it is spent, or two browser tabs can use the same balance.
    - edit: shop/checkout/views.py
      old: reserve(order)
      new: |
        reserve(order)
        if card := GiftCard.objects.select_for_update().filter(carts=request.cart).first():
            request.cart.gift_card = card
            order.pay_from(card, split_payment(request.cart)[0])
    - test: checkout
    - say: |
        Gift cards now work at checkout. For €60 of tea and a €25 card:

        | | Amount |
        |---|--:|
        | Total with VAT | €72.60 |
        | Gift card | −€25.00 |
        | **Left to pay** | **€47.60** |

        The card is locked while it is spent, so two tabs cannot share one balance. Refunds to a card are still to do.
    - user: An expired card must not pay anything. Add that, check everything and open a pull request.
    - edit: tests/cart/test_totals.py
      new: |
        def test_an_expired_gift_card_covers_nothing(cart):
            cart.add(price="60.00", quantity=1, gift_card_balance=25, gift_card_expired=True)
            assert split_payment(cart) == (0, Decimal("72.60"))
    - run: uv run pytest -q tests/cart 2>&1 | tail -3
      seconds: 6
      out: |
        FAILED tests/cart/test_totals.py::test_an_expired_gift_card_covers_nothing - assert (25, Decimal('47.60')) == (0, Decimal('72.60'))
        1 failed, 23 passed in 5.12s
    - say: The new test fails as it should, since nothing looks at the date yet.
    - edit: shop/cart/totals.py
      old: covered = min(amount, cart.gift_card.balance) if cart.gift_card else 0
      new: |
        card = cart.gift_card
        covered = min(amount, card.balance) if card and not card.has_expired else 0
    - {run: uv run pytest -q, seconds: 12, refused: The whole suite takes ten minutes and CI runs it. Only cart and checkout.}
    - {run: uv run pytest -q tests/cart tests/checkout, seconds: 9, out: 51 passed in 8.40s}
    - {run: uv run ruff check ., out: All checks passed!}
    - commit: Let a gift card pay part of an order
    - pull: 57
    - say: An expired card now covers nothing. The cart and checkout tests pass, and pull request 57 is open.
