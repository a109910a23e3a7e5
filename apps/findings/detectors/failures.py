from apps.findings.examining import Detector

DETECTOR = Detector("failures", lambda: "1", lambda reading: ())
