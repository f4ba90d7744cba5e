apiVersion: v2
name: voltrail
description: A flight recorder for Kubernetes volumes
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.25.0-0'
keywords: [storage, persistent-volume, csi, audit]
