# The commonest incident of all: a deploy made the pods crash. Helm calls it deployed, and every object matches.

NS=shop

package wishlist 2.7.0 8.4.1
release wishlist 2.7.0 --set replicaCount=3
happened 11d4h
release wishlist 2.7.0 --reuse-values --set resources.limits.memory=300Mi
happened 4m
