# One stored document nests too deep and one is an alias bomb. Each is a gap, and the edit beside them is still found.
# expect: drift-changed Deployment/web image
# exit: 2
deployment web | release shop
rewrite_release shop 1 '
bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [" + f"*a{n}, " * 9 + "]\n" for n in range(12))
r["manifest"] = "---\ndeep: " + "[" * 20000 + "]" * 20000 + "\n---\n" + bomb + r["manifest"]'
k set image deployment/web app=registry.example/web:2.0
