"""Single sign-on by OpenID Connect. Only `oidc` needs the `sso` extra."""
