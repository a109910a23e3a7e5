- thread: refund-10677
  days_ago: 16
  at: "13:15"
  steps:
    - node: agent
      next: [tools]
      user: Refund the two cracked cups of order 10677
      call: {get_order: {id: 10677}}
      set: {order: 10677, status: new}
    - {node: tools, next: [agent], results: [{cups: 4, each: 12.5}], set: {amount: 25.0}}
    - {node: agent, say: "Refunded €25.00 for two cups. That is under the limit, so it needed no approval.", set: {status: refunded}}
- thread: restock-week-49
  days_ago: 9
  at: "07:30"
  steps:
    - {node: plan, next: [forecast, quote], user: Draft this week's purchase order, say: "I'll forecast demand and fetch the supplier's prices together.", set: {budget: 4000}}
    - node: quote
      next: [quote]
      written: {forecast: {genmaicha_kg: 40, rooibos_kg: 25}}
      error: The supplier's price service answered 503
- thread: fraud-check-11093
  days_ago: 4
  at: "12:40"
  steps:
    - node: agent
      next: [tools]
      user: Check order 11093 for fraud before it ships
      call: {get_order: {id: 11093}, customer_history: {order: 11093}}
      set: {order: 11093, threshold: 0.5, decision: null}
    - node: tools
      next: [assess]
      label: looked-up
      results: [{amount: 640, ships_to: DE, card_from: NL}, {earlier_orders: 11, chargebacks: 0}]
    - {inside: assess, node: signals, next: [score], user: Score order 11093, set: {signals: [large order, other country]}}
    - {inside: assess, node: score, say: "Two weak signals, against a long and clean history.", set: {risk: 0.55}}
    - {node: assess, next: [decide], label: assessed, set: {risk: 0.55}}
    - {node: decide, say: "Risk 0.55 is over the threshold of 0.5, so the order is on hold.", set: {decision: hold}}
    - {after: assessed, next: [decide], set: {threshold: 0.7, note: Known wholesale customer}}
    - {node: decide, next: [notify], say: Under the wholesale threshold of 0.7 the order can ship., set: {decision: ship}}
    - {node: notify, say: The packing desk has been told., set: {notified: [packing]}}
- thread: refund-11188
  days_ago: 1
  at: "15:05"
  steps:
    - node: agent
      next: [tools]
      user: Refund the returned tea set of order 11188
      call: {get_order: {id: 11188}, get_return: {order: 11188}}
      set: {order: 11188, status: new}
    - {node: tools, next: [agent], results: [{paid: 149.0}, {received: true, condition: unopened}], set: {amount: 149.0}}
    - {node: agent, next: [approve, restock], say: "The set is back and unopened. At €149.00, a person has to approve the refund.", set: {status: waiting}}
    - node: approve
      next: [approve]
      interrupt: {question: "Refund €149.00 for order 11188?"}
      written: {restock: {product: Celadon tea set, quantity: 1}}
