# One batch over four pods. Each takes a shard of /data/tasks.csv, and writes /data/tasks.results.I-of-4.csv.
# It needs the claim `katai-batch`, which every pod can write to, and the Secret `katai`: see docs/batches.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: katai-batch
spec:
  completionMode: Indexed
  # Keep it equal to the N of --shard.
  completions: 4
  parallelism: 4
  # A pod that is started again takes up its shard's journal.
  backoffLimitPerIndex: 3
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      - action: FailJob
        onExitCodes:
          containerName: katai
          operator: In
          values: [2]
      # Every row has its result, and not all are done. Another try would change nothing.
      - action: FailIndex
        onExitCodes:
          containerName: katai
          operator: In
          values: [1, 3]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      # SIGTERM lets the rows under way finish.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: katai
          image: katai
          imagePullPolicy: IfNotPresent
          args:
            - batch
            - /data/tasks.csv
            - --shard=$(SHARD)/4
            - --parallel=4
            - --cdp-url=http://127.0.0.1:9222
            # Leave this out, and the Deployment below, to use the built-in model.
            - --decider=http://katai-decider:8791
            - --yes
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          envFrom:
            - secretRef:
                name: katai
          volumeMounts:
            - name: data
              mountPath: /data
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext: &confined
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
      # Pages run here, in a container that has neither the data nor the Secret.
      initContainers:
        - name: chrome
          image: katai
          imagePullPolicy: IfNotPresent
          restartPolicy: Always
          args: [chrome, --port=9222, --headless]
          startupProbe:
            exec:
              command: [bash, -c, ": < /dev/tcp/127.0.0.1/9222"]
            periodSeconds: 1
            failureThreshold: 60
          resources:
            requests: { cpu: "2", memory: 2Gi }
            limits: { memory: 4Gi }
          securityContext: *confined
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: katai-batch
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: katai-decider
spec:
  selector:
    matchLabels: { app: katai-decider }
  template:
    metadata:
      labels: { app: katai-decider }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
      containers:
        - name: server
          image: katai
          imagePullPolicy: IfNotPresent
          args: [server, --host=0.0.0.0, --checkpoint=v19s]
          env:
            - name: KATAI_API_KEY
              valueFrom:
                secretKeyRef: { name: katai, key: KATAI_API_KEY }
          readinessProbe:
            httpGet: { path: /health, port: 8791 }
          resources:
            requests: { cpu: "4", memory: 2Gi }
            limits: { memory: 4Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: katai-decider
spec:
  selector: { app: katai-decider }
  ports:
    - port: 8791
