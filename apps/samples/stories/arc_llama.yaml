- title: Cents or decimals for prices?
  days_ago: 28
  at: "15:10"
  folder: Design
  beats:
    - user: Should we store prices as integer cents or as decimals?
    - think: Both are exact. The difference is in unit prices and in what the code already does.
    - say: |
        Both are exact, so keep what you have.

        | | Integer cents | `Decimal` |
        |---|---|---|
        | Price per gram | Needs a second scale | Works as it is |
        | In JSON | Safe | Send it as a string |

        What matters more is to round in one place only.
- title: Description for the smoked lapsang
  days_ago: 22
  at: "13:45"
  folder: Copy
  beats:
    - user: Two sentences for a pine-smoked black tea. No "journey", no "notes of".
    - say: Dried over a pine fire, and it tastes like it. Brew it for four minutes and drink it with something salty.
    - user: Good. Now in German?
    - say: Über Kiefernfeuer getrocknet, und genau so schmeckt er. Vier Minuten ziehen lassen und zu etwas Salzigem trinken.
- title: What does select_for_update lock?
  days_ago: 20
  at: "16:35"
  folder: Learning
  beats:
    - user: Does select_for_update block readers too?
    - say: |
        No. In PostgreSQL a plain `SELECT` still reads the last committed row. Only writers and other lockers wait.

        ```python
        with transaction.atomic():
            stock = Stock.objects.select_for_update().get(product=teapot)
        ```

        The lock lasts until the transaction ends.
- title: Read the dip in hourly orders
  days_ago: 13
  at: "08:50"
  folder: Design
  beats:
    - user: Orders per hour yesterday, from 7:00. Did the people we lost at noon come back?
      picture: chart.png
    - think: Noon should be about 24 and is 8. The next two hours are about 7 and 6 above their neighbours.
    - say: Mostly. Noon is about 16 orders short, and the next two hours are about 13 above the level around them. It is one day, so read it as a hint.
- title: Plan the gift card feature
  days_ago: 8
  at: "14:55"
  folder: Design
  beats:
    - user: Help me think through gift cards. What do we have to decide?
    - say: "Three things:\n\n1. Is a card a discount or a payment?\n2. Can it be spent in parts?\n3. Where does a refund go?"
    - user: A payment, and yes in parts. How do we compute totals today?
    - read: [shop/cart/totals.py]
    - say: "`total` returns one amount with VAT. A card should come off after that, in a function of its own."
    - user: And the codes?
    - compact: Gift cards are a payment, can be spent in parts and come off after VAT. Refunds are undecided.
    - think: They are bearer tokens that people type from paper.
    - say: Use 16 random characters in groups of four, without `0`, `O`, `1` and `I`. Store only a hash, and limit guesses per address.
- title: Subject lines for the winter newsletter
  days_ago: 4
  at: "10:05"
  folder: Copy
  beats:
    - user: Ten subject lines for the newsletter about the new chai blends.
    - say: "1. Three new chais, one cold week\n2. Cardamom has entered the kettle\n3. The chai we kept drinking at the office\n4."
    - stop: stopped
    - user: Number three is it. Preview text?
    - say: We meant to sell all of it.
- title: A regex for Dutch house numbers
  days_ago: 2
  at: "11:30"
  beats:
    - user: Split "Kerkstraat 12-III" and "1e Jan Steenstraat 4a" into street and number.
    - think: A street can start with a digit, so anchor on the last run of digits after a space.
    - say: |
        ```python
        re.fullmatch(r"(?P<street>.+)\s(?P<number>\d+)(?P<suffix>\D*)", line)
        ```

        It handles both, but not `Plein 1944 12-2`. Two form fields are safer than any pattern.
- title: Wording for the expired gift card message
  minutes_ago: 70
  folder: Copy
  beats:
    - user: Make "Error 4012, voucher invalid" sound like a person wrote it.
    - say: This gift card has expired. Send us its code and we will see what we can do.
