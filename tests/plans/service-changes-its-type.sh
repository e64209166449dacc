# A Service that is opened up gains a node port and a traffic policy.
web_chart | release web
web_chart | sed 's/spec: {selector/spec: {type: LoadBalancer, selector/; s/port: 80}/port: 81}/' | chart web 2.0.0
