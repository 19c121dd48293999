"""Starts the dashboard: streamlit run app.py"""

from tokenizer_lab.ui.frame import shell

if __name__ == "__main__":
    shell.run()
