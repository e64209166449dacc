maxMemory: 256mb
storage: 2Gi
