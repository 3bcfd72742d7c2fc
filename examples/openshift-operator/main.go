// Command openshift-operator is a small OpenShift operator on library-go. It runs a Deployment behind
// a load balancer and a Route, probes its /readyz, and reports all that on the ClusterOperator "kiosk".
//
// Apply manifests/ first. The parts to copy are status.go and controller.go.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/clock"
)

func main() {
	s := settings{clock: clock.RealClock{}}
	kubeconfig := flag.String("kubeconfig", "", "the cluster to manage; the default is the one that the operator runs in")
	flag.StringVar(&s.namespace, "namespace", "kiosk", "where the operand runs")
	flag.StringVar(&s.release, "release", os.Getenv("RELEASE_VERSION"), "the version to report")
	flag.StringVar(&s.image, "image", os.Getenv("OPERAND_IMAGE"), "the operand's image")
	flag.Parse()
	if err := run(*kubeconfig, s); err != nil {
		log.Fatal(err)
	}
}

func run(kubeconfig string, s settings) error {
	if s.release == "" || s.image == "" {
		return errors.New("give a -release and an -image")
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	controllers, err := newControllers(ctx, config, s)
	if err != nil {
		return err
	}
	for _, c := range controllers {
		go c.Run(ctx, 1)
	}
	<-ctx.Done()
	return nil
}
