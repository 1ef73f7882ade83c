apiVersion: batch/v1
kind: Job
metadata:
  name: load
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      securityContext: {runAsNonRoot: true}
      containers:
        - name: performance
          image: registry.example.com/hello:0.2.0 # Built from cmake/Containerfile.
          command:
            - sh
            - -c
            - |
              # The log gets one stream, with the result last, so that nothing lands inside its long line.
              exec 2>&1
              # Exit status 1 is for merge to judge. Passed on, it would make the Job delete the other pods.
              result=$(performance "$@") || [ $? = 1 ] || exit
              printf '%s\n' "$result"
            - sh
          args:
            - --shard=auto
            - --start_at=$START_AT
            - --rate=200000
            - --num_connections=400
            - --duration=60s
            - --json=-
            - http://server:8080/
          env:
            - name: JOB_COMPLETIONS
              value: "4" # The same as completions.
          resources:
            requests: {cpu: "2", memory: 256Mi}
