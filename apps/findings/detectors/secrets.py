from apps.findings.examining import Detector

DETECTOR = Detector("secrets", lambda: "1", lambda reading: ())
