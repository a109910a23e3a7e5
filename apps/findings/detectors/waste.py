from apps.findings.examining import Detector

DETECTOR = Detector("waste", lambda: "1", lambda reading: ())
