//! kubedrift shows what in a Kubernetes cluster differs from what was declared, why, and how to fix it.
