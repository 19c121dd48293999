"""Starts the dashboard: streamlit run app.py"""

from tokenizer_lab.ui import shell

if __name__ == "__main__":
    shell.run()
