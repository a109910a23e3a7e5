from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("usage", "0004_commands_and_denials"),
    ]

    operations = [
        migrations.CreateModel(
            name="FetchedList",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("packed", models.BinaryField()),
                ("digest", models.BigIntegerField()),
                ("library_version", models.CharField(max_length=64)),
                ("fetched_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.AddField(
            model_name="modeluse",
            name="tier",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="modeluse",
            name="unpriced_web_searches",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="modeluse",
            name="web_search_cost_microdollars",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="modeluse",
            name="web_searches",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="price",
            name="tier",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="request",
            name="tier",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="request",
            name="web_search_cost_microdollars",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="request",
            name="web_searches",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="price",
            name="model",
            field=models.TextField(),
        ),
        migrations.AddConstraint(
            model_name="price",
            constraint=models.UniqueConstraint(fields=("model", "tier"), name="one_price_per_model_and_tier"),
        ),
    ]
