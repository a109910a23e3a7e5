# The web shop's files before the first session.
Makefile: "test:\n\tdocker compose up -d --wait db\n\tuv run pytest -q tests/$(PART)\n"
compose.yaml: |
  services:
    db:
      image: postgres:16
      ports: ["5433:5432"]
shop/settings.py: |
  SESSION_COOKIE_AGE = 60 * 60 * 2
  TIME_ZONE = "Europe/Amsterdam"
  PAGE_SIZE = 24
  PAYMENT_TIMEOUT = None
shop/cart/totals.py: |
  from decimal import Decimal

  from shop.cart.discounts import discount_for
  from shop.shipping.rates import shipping_for

  VAT = Decimal("0.21")


  def total(cart):
      goods = sum(line.price * line.quantity for line in cart.lines)
      discount = discount_for(cart, goods)
      shipping = shipping_for(cart, goods)
      vat = sum(round(line.price * VAT, 2) * line.quantity for line in cart.lines)
      return goods - discount + shipping + vat
shop/cart/discounts.py: |
  from datetime import date


  def discount_for(cart, goods):
      coupon = Coupon.objects.filter(code=cart.coupon_code).first()
      if not coupon or coupon.ends_on <= date.today():
          return 0
      return coupon.amount or goods * coupon.percent / 100
shop/cart/merge.py: |
  def on_sign_in(request, user):
      guest = Cart.objects.for_session(request.session)
      request.cart = user.cart
      guest.delete()
shop/checkout/address.py: |
  import re

  POSTCODES = {"NL": r"\d{4}[A-Z]{2}", "BE": r"\d{4}", "DE": r"\d{5}"}


  def clean_postcode(country, text):
      if not re.fullmatch(POSTCODES[country], text):
          raise ValidationError("Invalid postcode")
      return text
shop/checkout/views.py: |
  @require_POST
  def place_order(request):
      order = Order.objects.create(cart=request.cart, amount=total(request.cart))
      reserve(order)
      send_confirmation(order)
      return redirect(start_payment(order))
shop/payments/webhooks.py: |
  @csrf_exempt
  def payment_event(request):
      if request.headers["Signature"] != sign(request.body):
          return HttpResponseForbidden()
      event = json.loads(request.body)
      order = Order.objects.get(reference=event["reference"])
      order.mark_paid(event["amount"])
      return HttpResponse()
shop/payments/refunds.py: |
  def refund(order, lines):
      amount = sum(line.price * line.quantity for line in lines)
      gateway.refund(order.payment_id, amount)
      order.refunds.create(amount=amount)
shop/catalog/search.py: |
  def search(text):
      products = Product.objects.filter(name__icontains=text)
      return products.order_by("name")
shop/catalog/views.py: |
  def category(request, slug):
      products = Product.objects.filter(category__slug=slug)
      return render(request, "category.html", {"page": paginate(request, products)})


  def product(request, slug):
      item = get_object_or_404(Product, slug=slug)
      return render(request, "product.html", {"product": item})
shop/orders/export.py: |
  def export_orders(month):
      rows = list(Order.objects.paid_in(month))
      for order in rows:
          yield [order.reference, order.paid_at.date(), order.customer.name, order.amount]
shop/orders/emails.py: |
  def send_confirmation(order):
      body = render_to_string("mail/confirmation.txt", {"order": order})
      send_mail(f"Your order {order.reference}", body, None, [order.email])
shop/shipping/rates.py: |
  FREE_FROM = 50
  RATES = {"NL": Decimal("4.95"), "BE": Decimal("6.95"), "DE": Decimal("7.95")}


  def shipping_for(cart, goods):
      if goods > FREE_FROM:
          return 0
      return RATES[cart.country]
shop/stock/reserve.py: |
  def reserve(order):
      for line in order.lines:
          stock = Stock.objects.get(product=line.product)
          if stock.available < line.quantity:
              raise SoldOut(line.product)
          stock.available -= line.quantity
          stock.save()
templates/product.html: |
  <article class="product">
    <img src="{{ product.photo.url }}">
    <h1>{{ product.name }}</h1>
    <p class="price">{{ product.price|euros }}</p>
    <div class="add" data-product="{{ product.pk }}">Add to cart</div>
  </article>
static/js/cart.js: |
  export async function setQuantity(line, quantity) {
    const response = await post(`/cart/lines/${line}/`, { quantity });
    showTotals(await response.json());
  }
