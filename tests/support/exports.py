def exported(api, session, export_format, **options):
    response = api.call("GET", f"/sessions/{session.pk}/export", format=export_format, **options)
    assert response.status_code == 200, response.content
    return b"".join(response.streaming_content).decode()
