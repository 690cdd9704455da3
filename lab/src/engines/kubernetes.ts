// A cluster of one node: the control plane, containerd and the kubelet.
import { beforeAll } from "vitest";
import { LAB } from "../network.ts";
import { run } from "../run.ts";
import { type Cli, cli, useServers, writeSettings } from "./engine.ts";
import { loadImages } from "./image-archives.ts";
import { configureNode, NODE, type NodeOptions } from "./kubernetes-node.ts";

const FOLDER = "/etc/kubernetes";
const [KEY, CERTIFICATE] = [`${FOLDER}/key.pem`, `${FOLDER}/certificate.pem`];
const KUBECONFIG = "/home/operator/.kube/config";
const TOKEN = "made-up-cluster-token";
const ETCD = "http://127.0.0.1:2379";

const API_SERVER = [
  ...["kube-apiserver", `--etcd-servers=${ETCD}`, "--authorization-mode=RBAC"],
  ...["--bind-address=127.0.0.1", `--advertise-address=${LAB.witness}`],
  ...[`--tls-cert-file=${CERTIFICATE}`, `--tls-private-key-file=${KEY}`],
  ...[`--service-account-key-file=${KEY}`, `--service-account-signing-key-file=${KEY}`],
  ...["--service-account-issuer=https://cluster.lab.test", `--token-auth-file=${FOLDER}/tokens`],
  ...["--service-cluster-ip-range=10.96.0.0/24", "--kubelet-preferred-address-types=Hostname"],
];

const AS_CLIENT = [`--kubeconfig=${KUBECONFIG}`, "--leader-elect=false", "--secure-port=0"];

/** Those without which no pod is admitted or scheduled, and two that may end a fresh pod. */
const CONTROLLERS = [
  ...["kube-controller-manager", ...AS_CLIENT, `--root-ca-file=${CERTIFICATE}`],
  "--controllers=serviceaccount,root-ca-cert-publisher,nodelifecycle,replicaset,garbagecollector",
];

function writeLogin(): void {
  writeSettings(`${FOLDER}/tokens`, `${TOKEN},operator,operator,system:masters\n`);
  run("openssl", [
    ...[
      "req",
      "-config",
      "/dev/null",
      "-x509",
      "-newkey",
      "rsa:2048",
      "-nodes",
      "-subj",
      "/CN=lab",
    ],
    ...["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", KEY, "-out", CERTIFICATE],
  ]);
  const cluster = { server: "https://127.0.0.1:6443", "certificate-authority": CERTIFICATE };
  writeSettings(KUBECONFIG, {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "lab", cluster }],
    users: [{ name: "operator", user: { token: TOKEN } }],
    contexts: [{ name: "lab", context: { cluster: "lab", user: "operator" } }],
    "current-context": "lab",
  });
}

/** Gives a test file a cluster, as the context `lab` of a plain `kubectl`, with the lab's images. */
export function useKubernetes(options: NodeOptions = {}): Cli {
  const [kubectl, ctr, start] = [cli("kubectl"), cli("ctr"), useServers()];
  beforeAll(async () => {
    writeLogin();
    const kubelet = configureNode(KUBECONFIG, options);
    await start("etcd", ["etcd", "--data-dir=/var/lib/etcd"], () => fetch(`${ETCD}/health`));
    await start("containerd", ["containerd"], () => ctr("version"));
    await loadImages((archive) => ctr("--namespace=k8s.io", "images", "import", archive));
    await start("kube-apiserver", API_SERVER, () => kubectl("get", "--raw=/readyz"));
    await start("kube-controller-manager", CONTROLLERS, () =>
      kubectl("get", "serviceaccount/default", "configmap/kube-root-ca.crt"),
    );
    await start("kube-scheduler", ["kube-scheduler", ...AS_CLIENT], async () => {});
    await start("kubelet", kubelet, () =>
      kubectl("wait", "--for=condition=Ready", "--timeout=5s", `node/${NODE}`),
    );
  });
  return kubectl;
}
