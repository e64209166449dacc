# An old server refuses the node port that the patch leaves behind. A new one drops it.
web_chart | sed 's/spec: {selector/spec: {type: NodePort, selector/' | release web
web_chart | sed 's/spec: {selector/spec: {type: ClusterIP, selector/' | chart web 2.0.0
