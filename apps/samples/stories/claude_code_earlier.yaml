# Before test-runner's prompt was changed.
- title: Round VAT once per order
  days_ago: 27
  at: "09:40"
  branch: fix/vat-rounding
  model: claude-opus-4-6
  beats:
    - user: The bookkeeper says some invoices are a few cents off from the VAT return. Order 10388 is one. Find out why.
    - sql: select price, quantity from order_lines where order_id = 10388
      out: "price | quantity\n 2.45 |       12"
    - {read: [shop/cart/totals.py], parallel: true}
    - think: 2.45 × 0.21 is 0.5145, which rounds to 0.51, and twelve of those make 6.12. On the sum it is 6.174, so 6.17.
    - say: VAT is rounded per unit and then multiplied, so the error grows with the quantity.
    - edit: shop/cart/totals.py
      old: vat = sum(round(line.price * VAT, 2) * line.quantity for line in cart.lines)
      new: vat = (goods * VAT).quantize(Decimal("0.01"), "ROUND_HALF_UP")
    - edit: tests/cart/test_totals.py
      new: |
        def test_vat_is_rounded_once(cart):
            cart.add(price="2.45", quantity=12)
            assert total(cart) == Decimal("29.40") + Decimal("4.95") + Decimal("6.17")
    - test: cart
    - say: |
        VAT is now rounded once, on the order's sum.

        | Order 10388 | Before | Now |
        |---|--:|--:|
        | Goods | 29.40 | 29.40 |
        | VAT | 6.12 | **6.17** |

        Invoices that were already sent keep their amounts.
- title: Accept postcodes with a space
  days_ago: 26
  at: "11:05"
  branch: fix/postcodes
  beats:
    - user: Customers who type "1012 ab" can't get past the address form.
    - {tracker: postcode, retries: 1, out: "SHOP-212  Postcode refused at checkout  (open, 9 reports)"}
    - read: [shop/checkout/address.py]
    - edit: shop/checkout/address.py
      old: "if not re.fullmatch(POSTCODES[country], text):"
      new: |
        text = "".join(text.split()).upper()
        if not re.fullmatch(POSTCODES[country], text):
    - test: checkout
    - say: Spaces are dropped and letters upper-cased before the check, so `1012 ab` is stored as `1012AB`. That closes SHOP-212.
- title: Speed up the category page
  days_ago: 25
  at: "14:20"
  branch: perf/category
  beats:
    - user: /tea/green/ takes over a second. Where does the time go?
    - {run: uv run manage.py profile_url /tea/green/, seconds: 3, out: "1,240 ms, 51 queries\n 24 × SELECT … FROM photo\n 24 × SELECT … FROM stock"}
    - read: [shop/catalog/views.py]
    - say: Each of the 24 tiles fetches its own photo and stock level.
    - edit: shop/catalog/views.py
      old: products = Product.objects.filter(category__slug=slug)
      new: products = Product.objects.filter(category__slug=slug).select_related("photo", "stock")
    - {run: uv run manage.py profile_url /tea/green/, seconds: 2, out: "96 ms, 3 queries"}
    - test: catalog
    - say: From **51 queries and 1,240 ms** to **3 queries and 96 ms**, by joining photo and stock into the product query.
- title: Ship free at exactly 50 euros
  days_ago: 24
  at: "10:10"
  branch: fix/free-shipping
  beats:
    - user: The banner says "free shipping from €50" but a €50.00 cart is charged.
    - grep: FREE_FROM
    - {edit: shop/shipping/rates.py, old: "if goods > FREE_FROM:", new: "if goods >= FREE_FROM:"}
    - test: shipping
    - say: The comparison left out the threshold itself. A cart of €50.00 now ships free.
    - user: How many people did we overcharge?
    - {sql: "select count(*), sum(shipping) from orders where goods = 50", out: "count |    sum\n   31 | 171.45"}
    - say: 31 orders, €171.45 in all. Most were the €50 gift box.
- title: Prevent overselling the last item
  days_ago: 23
  at: "13:30"
  branch: fix/oversell
  model: claude-opus-4-6
  context: 96000
  beats:
    - user: We sold 14 of the cast iron teapot and had 12. Two orders came in within the same second.
    - read: [shop/stock/reserve.py, shop/checkout/views.py]
    - think: Read, check and write with no lock. A conditional UPDATE avoids holding row locks across lines.
    - edit: shop/stock/reserve.py
      old: |
        stock = Stock.objects.get(product=line.product)
        if stock.available < line.quantity:
            raise SoldOut(line.product)
        stock.available -= line.quantity
        stock.save()
      new: |
        enough = Stock.objects.filter(product=line.product, available__gte=line.quantity)
        if not enough.update(available=F("available") - line.quantity):
            raise SoldOut(line.product)
    - test: stock
    - parallel: true
      delegate:
        title: Review the stock reservation
        agent: code-reviewer
        beats:
          - user: Review the change to shop/stock/reserve.py for races.
          - read: [shop/stock/reserve.py, shop/checkout/views.py]
          - say: The update is safe. But `place_order` has no transaction, so if the second line is sold out the first stays reserved.
    - edit: shop/checkout/views.py
      old: "@require_POST"
      new: "@require_POST\n@transaction.atomic"
    - say: |
        Two changes:

        1. The check and the decrement are one `UPDATE`, so two buyers cannot both take the last teapot.
        2. `place_order` is atomic, so a sold-out line releases the others. The reviewer caught that one.
- title: Keep coupons valid on their last day
  days_ago: 22
  at: "09:15"
  branch: fix/coupon-end
  beats:
    - user: OOLONG10 was advertised "until Sunday" and stopped working on Saturday night.
    - read: [shop/cart/discounts.py, shop/settings.py]
    - edit: shop/cart/discounts.py
      old: "if not coupon or coupon.ends_on <= date.today():"
      new: "if not coupon or coupon.ends_on < timezone.localdate():"
    - {edit: shop/cart/discounts.py, old: from datetime import date, new: from django.utils import timezone}
    - test: cart
    - say: The end date was treated as exclusive, and compared in the server's time zone. Coupons now last until midnight in Amsterdam.
- title: Stream the monthly order export
  days_ago: 21
  at: "15:45"
  branch: perf/export
  beats:
    - user: The export for the bookkeeper gets killed for memory. See if there's a ticket, then fix it.
    - {tracker: export memory, retries: 2, out: "SHOP-219  Order export killed after 40 s  (open)"}
    - read: [shop/orders/export.py]
    - edit: shop/orders/export.py
      old: rows = list(Order.objects.paid_in(month))
      new: rows = Order.objects.paid_in(month).select_related("customer").iterator(chunk_size=500)
    - {run: /usr/bin/time -f %MkB uv run manage.py export_orders --last-month | wc -l, seconds: 8, out: "4127\n88412kB"}
    - test: orders
    - say: Orders are read 500 at a time. Last month's 4,126 export in 88 MB, well under the worker's limit (SHOP-219).
- title: Compare webhook signatures in constant time
  days_ago: 20
  at: "10:50"
  branch: security/webhook
  beats:
    - user: The security scan flagged payments/webhooks.py. Is it a real finding?
    - read: [shop/payments/webhooks.py]
    - say: It is. `!=` returns at the first differing byte, and a missing header is a 500 as well.
    - edit: shop/payments/webhooks.py
      old: 'if request.headers["Signature"] != sign(request.body):'
      new: 'if not constant_time_compare(request.headers.get("Signature", ""), sign(request.body)):'
    - grep: Signature|sign\(
    - test: payments
    - say: Fixed, and this is the only place that checks a signature. A request without one now gets 403.
- title: Find teas whatever the accents
  days_ago: 19
  at: "13:10"
  branch: feature/search-accents
  beats:
    - user: Searching "mate" doesn't find "Maté". What else are people missing?
    - sql: select query, count(*) from searches where results = 0 group by 1 order by 2 desc limit 3
      seconds: 52
      out: "query        | count\nmate         |   212\ncreme brulee |    97\ngruner tee   |    64"
    - skill: safe-migration
    - edit: shop/catalog/migrations/0031_unaccent.py
      new: |
        class Migration(migrations.Migration):
            dependencies = [("catalog", "0030_product_origin")]
            operations = [UnaccentExtension()]
    - edit: shop/catalog/search.py
      old: products = Product.objects.filter(name__icontains=text)
      new: products = Product.objects.filter(name__unaccent__icontains=text)
    - test: catalog
    - say: The three commonest empty searches were all accents, 373 searches between them. Each now finds its tea.
- title: Merge the guest cart on sign-in
  days_ago: 18
  at: "11:25"
  branch: fix/cart-merge
  beats:
    - user: If you fill a cart and then sign in, it's empty. It should keep both.
    - read: [shop/cart/merge.py]
    - steer: If a product is in both, keep the larger quantity. Don't add them up.
    - edit: shop/cart/merge.py
      old: request.cart = user.cart
      new: |
        for line in guest.lines:
            user.cart.set(line.product, max(line.quantity, user.cart.quantity_of(line.product)))
        request.cart = user.cart
    - test: cart
    - say: The guest's lines move into the saved cart before it is deleted. For a product in both, the larger quantity wins.
- title: Send the confirmation only after commit
  days_ago: 17
  at: "16:05"
  branch: fix/confirmation-mail
  beats:
    - user: A customer has a confirmation for an order that doesn't exist. How?
    - grep: send_confirmation
    - read: [shop/checkout/views.py, shop/orders/emails.py]
    - think: Since place_order became atomic, a failure in start_payment rolls back the order after the mail has gone.
    - edit: shop/checkout/views.py
      old: send_confirmation(order)
      new: "transaction.on_commit(lambda: send_confirmation(order))"
    - test: checkout
    - say: The mail left inside the transaction. When the gateway then failed, the order was rolled back and the mail was not. It now waits for the commit.
- title: Take VAT after the discount
  days_ago: 16
  at: "09:55"
  branch: fix/vat-discount
  model: claude-opus-4-6
  beats:
    - user: With a coupon we still charge VAT on the full price. The bookkeeper says it goes on what is actually paid, shipping included.
    - read: [shop/cart/totals.py, tests/cart/test_totals.py]
    - edit: shop/cart/totals.py
      old: |
        vat = (goods * VAT).quantize(Decimal("0.01"), "ROUND_HALF_UP")
        return goods - discount + shipping + vat
      new: |
        net = goods - discount + shipping
        return net + (net * VAT).quantize(Decimal("0.01"), "ROUND_HALF_UP")
    - {edit: tests/cart/test_totals.py, old: 'assert total(cart) == Decimal("29.40") + Decimal("4.95") + Decimal("6.17")', new: 'assert total(cart) == Decimal("34.35") + Decimal("7.21")'}
    - test: cart
    - say: VAT is now taken on goods, less the discount, plus shipping. I updated the one test that had the old base.
- title: Escape formulas in the CSV export
  days_ago: 15
  at: "14:40"
  branch: security/csv
  beats:
    - user: Someone ordered under the name =HYPERLINK(...) and the bookkeeper's spreadsheet ran it.
    - read: [shop/orders/export.py]
    - edit: shop/orders/export.py
      old: yield [order.reference, order.paid_at.date(), order.customer.name, order.amount]
      new: yield [order.reference, order.paid_at.date(), as_text(order.customer.name), order.amount]
    - edit: shop/orders/export.py
      new: |
        def as_text(cell):
            return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
    - test: orders
    - say: A name that starts like a formula gets a leading apostrophe. It is the only column that customers type.
