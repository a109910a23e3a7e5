- session: Get the gift card migration to apply
  step: uv run manage.py migrate
  tags: [loop, expensive]
  verdict: bad
  remarks:
    - by: dev
      hours_ago: 3
      text: I started this before lunch and came back to the same error, over and over. It never looked at who held the lock.
    - by: lead
      hours_ago: 1
      text: >-
        It also ran through our new proxy, which drops the cache headers, so every retry paid for the whole context.
        @{you} could you add a line to `CLAUDE.md`? Something like *after two identical failures, stop and ask*.
- session: Stop charging twice when a webhook is replayed
  step: shop/payments/webhooks.py
  tags: [payments]
  verdict: good
  resolved: true
  remarks:
    - {by: lead, hours_ago: 200, text: "@{dev} is the event id unique across the gateway's test and live modes?"}
    - {by: dev, hours_ago: 197, text: "Yes, and they go to different databases anyway."}
- session: Find out why sandbox payments are declined
  tags: [payments, secret]
  verdict: mixed
  hand_over: true
  remarks:
    - {by: lead, hours_ago: 20, text: "Right answer, but it printed the whole `.env`. The key is masked here, and still needs rotating."}
- {session: Round VAT once per order, tags: [money], verdict: good}
- {session: Refund what was paid for discounted orders, tags: [money, payments]}
